"""What items are: their vectors, their words, and the nearest ones to a profile."""
