"""One module for each command, or family of commands. Each has a `register` that `suchlike.cli` calls."""
