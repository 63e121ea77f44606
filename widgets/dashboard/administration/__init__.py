"""The Administration page, a tab a file."""
