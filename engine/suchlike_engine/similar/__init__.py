"""Alternatives to one item. docs/similar.md has the formula.

`scoring` works out any item's score from the content vectors and the links in `stored`. `prepared`
keeps the results of that for the built items, so that a request only has to correct them.
"""
