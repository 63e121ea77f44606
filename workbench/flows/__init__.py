"""The frozen plan, and its YAML."""
