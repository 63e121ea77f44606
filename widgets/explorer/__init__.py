"""The run explorer."""
