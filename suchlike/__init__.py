"""Similar items, recommendations and search from a catalog file."""
