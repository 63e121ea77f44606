"""The pages that `workbench serve` publishes."""
