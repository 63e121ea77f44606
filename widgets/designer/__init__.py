"""The Audit designer."""
