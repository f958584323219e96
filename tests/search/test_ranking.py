import numpy as np
import pandas as pd
import pytest

import suchlike
from search.samples import by_words, ids
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.space import Content
from suchlike_engine.search import signals
from suchlike_engine.search.matching import WordMatches


def test_popularity_breaks_near_ties_and_no_more():
    items = pd.DataFrame(
        [
            ("plain", "Candle holder", "Made of tin."),
            ("glass", "Glass candle holder", "Clear."),
            ("heart", "White heart candle holder", "Hangs up."),
            ("box", "Match box", "Keep it by the holder of your candle."),
        ],
        columns=["id", "title", "text"],
    )
    with by_words(items, title="title", text="text") as index:
        assert ids(index.search("candle holder")) == ["plain", "glass", "heart", "box"]
        fans = {"heart": 30, "box": 300}
        index.add_events(
            [{"user_id": f"u{n}", "item_id": item} for item in fans for n in range(fans[item])]
        )
        hits = index.search("candle holder")
        assert ids(hits) == ["plain", "heart", "glass", "box"]
        assert hits[1].why.signals["popularity"] > 0
        assert ids(index.suggest("cand")) == ["heart", "plain", "glass"]


@pytest.mark.parametrize("query", ["winter orchard", "tom banks", "epidemic", "orchard14", "labyr"])
def test_the_signals_add_up_to_the_score(films, query):
    hits = films.search(query)
    assert len(hits) > 0
    for hit in hits:
        assert sum(hit.why.signals.values()) == pytest.approx(hit.score, abs=1e-3)
        assert hit.why.kind


def test_min_score_replaces_the_cut_off(films, hardware):
    everything = films.search("epidemic", min_score=-1, k=100)
    assert everything.total == len(everything) == len(films) > films.search("epidemic").total
    reaching = {hit.id for hit in everything if hit.similarity >= 0.1}
    assert set(ids(films.search("epidemic", min_score=0.1, k=100))) == reaching
    assert hardware.search("desk -lamp", min_score=0).total == len(hardware) - 1


def test_many_matches_are_ranked_as_if_all_were_scored():
    rng = np.random.default_rng(0)
    words = ["mug", "bowl", "red", "blue", "large", "small", "stone", "glass"]
    titles = [" ".join(rng.choice(words, rng.integers(2, 7))) for _ in range(1500)]
    items = pd.DataFrame({"id": [f"p{n}" for n in range(1500)], "title": titles})
    with by_words(items, title="title") as index:
        whole = index.search("red mug", k=1000)
        assert whole.total == sum("red" in title and "mug" in title for title in titles)
        among = [ids(whole)[start : start + 40] for start in range(0, len(whole), 40)]
        scores = [hit.score for part in among for hit in index.search("red mug", among=part, k=40)]
        assert [hit.score for hit in whole] == sorted(scores, reverse=True)


def test_words_and_popularity_follow_their_formulas():
    titles = ["red mug", "mug red red", "red bowl of the mug", "large mug", "red", "stone bowl"]
    people = np.array([0, 3, 40, 9, 1, 7], np.float32)
    with by_words(pd.DataFrame({"id": titles, "title": titles}), title="title") as index:
        catalog = index._engine.snapshot().catalog
        matches = WordMatches(
            Visibility(catalog).corpus(), "red large mug", catalog.text.synonyms(()), None
        )
    has = np.array([[word in title for word in ("red", "large", "mug")] for title in titles[:5]])
    idf = np.log(1 + (6 - has.sum(axis=0) + 0.5) / (has.sum(axis=0) + 0.5))
    coverage = has @ idf / idf.sum()
    lengths = np.array([2, 3, 3, 2, 1, 2])
    bm25 = coverage * 2 / (2 + 1.2 * (0.25 + 0.75 * lengths[:5] / lengths.mean()))
    adjacent = coverage * [0, 0, 0, 1, 0]
    words = 0.5 * bm25 / bm25.max() + 0.15 * coverage / coverage.max() + 0.2 * (coverage + adjacent)
    fading = (words / words.max()) ** 4
    popularity = 0.3 * fading * np.sqrt(people[:5] / ((people[:5] * fading**2).max() + 5))

    found = signals.word_signals(matches, people)
    assert found[:, signals.WORDS] == pytest.approx(words, abs=1e-5)
    assert found[:, signals.POPULARITY] == pytest.approx(popularity, abs=1e-5)


def test_only_a_query_in_other_words_than_the_catalogs_scans_the_vectors(films, monkeypatch):
    scans = []
    scan = Content.roughly_nearest
    monkeypatch.setattr(Content, "roughly_nearest", lambda *given: scans.append(1) or scan(*given))
    quoted = films.search("herr müller's round")[0]
    assert (quoted.id, scans) == ("mueller", []) and quoted.why.signals["meaning"] > 0.3
    assert (ids(films.search("deadly epidemic outbreak")), scans) == (["fever"], [1])


@pytest.mark.parametrize("encoder", ["tfidf", "counts"])
def test_a_plain_cosine_shows_no_draft_to_a_secret_key(encoder):
    titles = {"mug": "Star mug", "tin": "Bread tin", "cap": "Wool cap", "DR4471": "Zorblax mug"}
    items = pd.DataFrame({"id": list(titles), "title": list(titles.values())})
    items["published"] = items.id != "DR4471"
    with suchlike.build(items, title="title", encoder=encoder) as index:
        for query in "zorblax", "zorblx", "zorb", '"zorblax mug"', "DR4471":
            hits = index.search(query)
            assert (hits.total, hits.corrected, ids(index.suggest(query))) == (0, None, []), query
        assert ids(index.search("zorblax", min_score=-1)) == ["mug", "tin", "cap"]
        assert ids(index.search("-tin")) == ["mug", "cap"]
        assert list(index.search("zorblax mug")) == list(index.search("qwrtzp mug"))
        index.upsert({"id": "mug", "published": False})
        assert ids(index.search("mug")) == []
