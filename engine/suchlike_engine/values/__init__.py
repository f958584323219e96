"""Parse cells, from a file or a live write, into stored values."""
