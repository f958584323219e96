"""Measure an index's recommendations on events that it is trained again without."""
