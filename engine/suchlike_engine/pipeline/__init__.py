"""The stages that a query passes through, from its ids to its results."""
