"""Reading and writing files. `workbench.connectors.file.File` is the way in."""
