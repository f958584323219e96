"""Bring a generation of an older format up to date."""
