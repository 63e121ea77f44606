"""The match transform: records in, scored match groups out."""
