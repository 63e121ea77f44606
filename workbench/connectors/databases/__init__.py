"""Reading and loading SQL databases."""
