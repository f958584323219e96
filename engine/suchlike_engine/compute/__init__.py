"""Building blocks for fast arithmetic: compiled loops, sparse rows, packed strings and top k."""
