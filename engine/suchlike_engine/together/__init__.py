"""What goes with a cart, as learned from baskets: orders, sessions or stretches of a history.

The build counts each item's links to others (`model.py`). A request pools the links of its cart
(`pooling.py`), and scores the items that they lead to.
"""
