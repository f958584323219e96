"""How each kind of query is ranked. `pipeline/plan.py` picks among them."""
