"""Answer queries from an index folder."""
