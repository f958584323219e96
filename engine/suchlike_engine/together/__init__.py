"""What goes with a cart, as learned from baskets: orders, sessions or stretches of a history.

The build counts each item's links to others (`links.py`). A request pools the links of its cart and
shortlists the items that they lead to (`pooling.py`). Their score is the sum of those links or,
where the build found it better, what a network makes of their features (`features.py`). One of
those comes from the past baskets that are most like the cart (`nearest_baskets.py`).

`siblings.py` keeps the cart's other colours and sizes out.
"""
