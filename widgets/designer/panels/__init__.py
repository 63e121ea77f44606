"""The tabs of the designer."""
