"""Search by words: the analyser, BM25 and titles."""
