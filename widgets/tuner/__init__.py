"""The Match tuner."""
