"""From a query to ordered rows with reasons."""
