"""Altair charts. `base` has what they share, and `cache` keeps their designs."""
