"""The Flask JSON API and the explorer."""
