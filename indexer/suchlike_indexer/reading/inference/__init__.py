"""Work out what a catalog's columns and values mean."""
