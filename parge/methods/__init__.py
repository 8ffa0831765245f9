"""One file for each stage, and the table of methods."""
