"""Build what `similar` needs: the links that refine content, and each item's prepared list."""
