import math

import numpy as np
import pandas as pd
import pytest

import suchlike
from catalogs import films, ids, scores


def texts(*synopses):
    return pd.DataFrame({"id": [f"t{n}" for n in range(len(synopses))], "synopsis": synopses})


def test_onehot_profiles():
    index = suchlike.build(films(), encoder="onehot")
    first = index.recommend(likes=["war"])[0]
    assert (first.id, first.score, first.similarity) == ("pathaan", 1.0, 1.0)
    assert (first.why.text, first.why.because, first.why.signals) == (
        "Tagged Action, like War",
        ["war"],
        {"genres": 1},
    )
    assert scores(index.recommend(likes=["war", "golmaal"])) == {
        "pathaan": 0.894,
        "pk": 0.316,
        "ddlj": 0,
        "koi-mil-gaya": 0,
    }
    assert scores(index.search(vector=[1, 0.5, 0, 0], k=1)) == {"golmaal": 0.949}


def test_an_item_with_every_tag_does_not_win_by_its_length():
    index = suchlike.build(films(("d", "D", "Action, Comedy, Romance, Sci-Fi")), encoder="onehot")
    assert list(scores(index.recommend(likes=["war", "golmaal"], k=2)).items()) == [
        ("pathaan", 0.894),
        ("d", 0.671),
    ]


def test_own_vectors():
    index = suchlike.build(
        pd.DataFrame({"id": ["x", "y"]}), vectors=[[0.5, 0, 0.5, 0], [0, 1, 0, 0]]
    )
    assert scores(index.search(vector=[0.8, 0, 0.4, 0])) == {"x": 0.949, "y": 0}


def test_tfidf_weights():
    first = " ".join(["rare"] * 3 + ["pair"] + ["all"] * 46)
    index = suchlike.build(texts(first, "all pair", "all other", "all else"), encoder="tfidf")
    content = index._engine.snapshot().catalog.content
    before_normalising = index.vectors()[0] * content.built.vectors.norms[0]
    weights = {
        content.vocabulary.label(column): weight for column, weight in enumerate(before_normalising)
    }
    assert weights["all"] == 0
    assert weights["pair"] == pytest.approx(0.301 / 50, rel=1e-3)
    assert weights["rare"] == pytest.approx(0.036, abs=2e-4)
    assert scores(index.search("pair all")) == {"t1": 1.0, "t0": round(1 / math.sqrt(37), 3)}


def test_counts_keep_every_word():
    index = suchlike.build(
        texts("I like cats.", "I love dogs.", "Cats and dogs are cute."), encoder="counts"
    )
    assert scores(index.similar("t0")) == {"t1": 0.333, "t2": 0.258}
    hit = index.search("cute CATS, unheard")[0]
    assert (hit.id, hit.why.text) == ("t2", "Has the words cute and cats")
    assert hit.score == pytest.approx(2 / math.sqrt(15), abs=1e-5)


@pytest.mark.parametrize("encoder", ["counts", "tfidf", "sbert", "auto"])
def test_every_text_encoder_groups_by_subject(encoder):
    catalog = texts(
        "A guide to baking bread at home with flour and water.",
        "A guide to making pasta at home with flour and eggs.",
        "Astrophysics explains stars, galaxies and black holes.",
        "One brave girl fights against her cruel society in deadly televised games.",
        "One defiant girl rises against her cruel society of factions.",
        "Two hitchhikers bumble through space in this comedy.",
    )
    index = suchlike.build(catalog, encoder=encoder)
    assert [index.similar(seed)[0].id for seed in ("t0", "t1", "t3", "t4")] == [
        "t1",
        "t0",
        "t4",
        "t3",
    ]
    assert (index.status().model is not None) == (encoder in ("sbert", "auto"))
    assert np.linalg.norm(index.vectors(), axis=1) == pytest.approx(1, abs=1e-5)


def test_search_under_onehot_finds_titles_and_tags():
    index = suchlike.build(films(), encoder="onehot")
    assert ids(index.search("golmaal")) == ["golmaal"]
    assert set(ids(index.search("comedy"))) == {"golmaal", "pk"}
