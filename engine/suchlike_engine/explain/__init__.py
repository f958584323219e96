"""Find what earned a result its score, and say so in a sentence."""
