"""Statistics, labels and verdicts."""
