"""The items that a request sees: their columns, variants, live changes and visibility."""
