"""A table, written in each format."""
