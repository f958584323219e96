"""suchlike beside its peers. Run `python -m scripts.benchmark --help` from the repository root."""
