"""Seeded fictional data, and the demo workspace built on it."""
