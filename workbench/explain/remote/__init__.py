"""Compares rows that live in another engine by checksums, and fetches only those that may differ."""
