"""Where runs, reviews and users are kept."""
