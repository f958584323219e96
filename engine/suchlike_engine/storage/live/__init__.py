"""The live store of writes, in SQLite or PostgreSQL."""
