"""Watch how a text model batches its queries."""

import pytest


def watch_runs(model, monkeypatch):
    """Return a list that gains the number of queries in each of the model's runs from now on."""
    _, network = model._load()
    if not network.batch_shapes:
        pytest.skip("queries share no batch on this processor")
    sizes = []
    run = network.run_queries

    def counted(feed):
        sizes.append(len(feed["input_ids"]))
        return run(feed)

    monkeypatch.setattr(network, "run_queries", counted)
    return sizes
