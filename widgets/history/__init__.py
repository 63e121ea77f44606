"""The history of a flow."""
