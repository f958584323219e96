"""Lay live edits over the items of a file, and pack them for a generation."""
