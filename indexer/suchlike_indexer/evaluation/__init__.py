"""Measure recommendations on events that a model was trained without.

`run` and `methods` are the `evaluate` command. `splits` and `metrics` also serve the model
selection of a build, so they import nothing of training.
"""
