"""A small shop that uses suchlike as a real one would: over HTTP, and through suchlike.js.

What a shop should copy is `scenarios.py`, `backend.py` and the `suchlike-` markup in `templates/`.
The rest stands in for the shop that it already has.
"""
