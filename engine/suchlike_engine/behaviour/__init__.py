"""What was learned from a log: the item graph, the features made from it, and the blend that scores them."""
