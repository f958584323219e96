"""Run a text model, which turns text into vectors."""
