"""Reviewing and approving match groups."""
