"""What each kind of column holds, and how two of its values compare."""
