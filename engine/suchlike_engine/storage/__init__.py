"""Index folders, on disk or in S3, and the live store, in SQLite or PostgreSQL."""
