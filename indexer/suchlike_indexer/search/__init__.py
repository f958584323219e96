"""Build the index that search reads."""
