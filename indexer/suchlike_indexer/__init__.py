"""Read files, encode, train, evaluate and publish a generation."""
