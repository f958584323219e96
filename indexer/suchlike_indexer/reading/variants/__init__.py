"""Find the rows that are variants of one product, and fold them into it."""
