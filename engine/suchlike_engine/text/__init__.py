"""Text into words, and into vectors."""
