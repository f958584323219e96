"""The queries whose answers are kept in rankings.json. Run this file to record them again, and read the diff.

PYTHONPATH=tests python tests/golden/record.py
"""

import json
import tempfile
from pathlib import Path

import suchlike
from behaviour import planted
from suchlike.commands.demo import FILES

RECORDED = Path(__file__).with_name("rankings.json")

FILMS = ["war", "inception", "the-terminator", "pk", "pathaan"]
TEXTS = ["a spy goes rogue", "inception", "space war robots", "family wedding comedy"]
OPTIONS = [
    {},
    {"filter": "year >= 2010"},
    {"diversity": 0.6},
    {"distinct": "director"},
    {"min_score": 0.25},
    {"exclude": ["interstellar", "dhoom"]},
]


def film_queries(has_log):
    options = [*OPTIONS, {"user": "u693"}, {"alpha": 0.4}] if has_log else OPTIONS
    for more in options:
        for film in FILMS[:3]:
            yield "similar", {"item": film, **more}
        yield "recommend", {"likes": FILMS[1:4], **more}
        yield "recommend", {"likes": FILMS[:2], "dislikes": FILMS[2:3], **more}
        yield "recommend", more
        if "alpha" not in more:
            yield "search", {"q": TEXTS[0], **more}
    yield "recommend", {"dislikes": FILMS[:2]}
    for text in TEXTS[1:]:
        yield "search", {"q": text}


def planted_queries():
    for number in range(6):
        item = planted.SEEN[61 * number]
        yield "similar", {"item": item}
        yield "similar", {"item": item, "alpha": 0.7}
        yield "recommend", {"user": f"u{number}"}
        yield (
            "recommend",
            {"likes": [item, planted.follower(item)], "dislikes": [planted.SEEN[number + 200]]},
        )
    yield "similar", {"item": planted.UNSEEN[0]}
    yield "recommend", {"likes": planted.UNSEEN[:2], "among": planted.IDS[::9]}


def with_live_writes(index):
    """Add an item that people take to after one of another topic."""
    index.upsert({"id": "new", "title": "New", "vector": planted.CENTRES[3].tolist()})
    index.delete(planted.SEEN[1])
    for user in range(12):
        for at, item in enumerate([planted.SEEN[0], "new", planted.SEEN[100 + user]]):
            index.add_events(
                {"user_id": f"live{user}", "item_id": item, "timestamp": 1.1e9 + 100 * user + at}
            )
    return index


def live_queries():
    for item in ("new", planted.SEEN[0], planted.SEEN[70]):
        yield "similar", {"item": item}
        yield "recommend", {"likes": [item]}
    yield "recommend", {"user": "live3"}
    yield "recommend", {}


def answers(index, queries):
    """Each query's results as lines of id, score and reason."""
    found = {}
    for kind, options in queries:
        hits = getattr(index, kind)(k=8, **options)
        found[f"{kind} {json.dumps(options)}"] = [
            f"{hit.id} | {hit.score:.3f} | {hit.why.text}" for hit in hits
        ]
    return found


def films_by_tfidf():
    return answers(
        suchlike.build(FILES / "films.csv", encoder="tfidf"), film_queries(has_log=False)
    )


def demo():
    return answers(
        suchlike.build(FILES / "films.csv", FILES / "views.csv"), film_queries(has_log=True)
    )


def planted_log():
    with (
        tempfile.TemporaryDirectory() as folder,
        planted.build(planted.walks(), out=Path(folder, "index")) as index,
    ):
        built = answers(index, planted_queries())
        live = answers(with_live_writes(index), live_queries())
    return built | {f"live {query}": lines for query, lines in live.items()}


def small_planted_log():
    """Too few users to train a blend on."""
    return answers(planted.build(planted.walks(users=150)), planted_queries())


INDEXES = {
    index.__name__: index for index in (films_by_tfidf, demo, planted_log, small_planted_log)
}

if __name__ == "__main__":
    recorded = {name: index() for name, index in INDEXES.items()}
    RECORDED.write_text(json.dumps(recorded, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
