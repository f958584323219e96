"""Learn which items go together. `learning.py` has the steps."""
