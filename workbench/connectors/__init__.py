"""Files, frames and databases, as sources and targets."""
