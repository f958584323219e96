"""Merge logs with live events, and make histories of them."""
