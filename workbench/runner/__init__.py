"""Takes a plan from its sources to its actions."""
