"""The ways of ranking. Each retrieves candidates, scores them and explains them."""
