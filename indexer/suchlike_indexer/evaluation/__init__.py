"""Measure recommendations on events that a model was trained without.

These serve `evaluate.py`. `metrics` also serves the model selection of a build, so nothing here
imports training.
"""
