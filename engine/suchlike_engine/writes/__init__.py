"""Check live writes against a snapshot, and append them to the store."""
