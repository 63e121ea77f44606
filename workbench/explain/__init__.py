"""Which rows differ, where they came to differ, and why."""
