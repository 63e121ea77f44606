"""Explains rules and checks that measure one object, and so have no second side to compare it with."""
