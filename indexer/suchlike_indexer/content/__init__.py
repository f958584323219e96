"""Turn items into vectors, and index them."""
