"""Read each file format into a table of text."""
