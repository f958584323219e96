"""Repeat a published MovieLens-100K experiment through the public API, and print suchlike's defaults below it.

    python scripts/published_experiment.py path/to/ml-100k

Each user's last film is hidden, and sought among the ten most similar to the film before it. The experiment blends
SBERT (all-mpnet-base-v2 over genres, year and title) with Word2Vec on the viewing histories. It needs the `sbert` and
`item2vec` extras.

suchlike's `similar` gives alternatives, so `recommend(likes=[film])` is its answer to this question.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import suchlike

ALPHAS = (0, 0.3, 0.5, 0.7, 1)
RARE = 5


def split(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training events, and for each user the seed, the hidden film and whether that is rarely rated."""
    names = ["user_id", "item_id", "rating", "timestamp"]
    events = pd.read_csv(
        folder / "u.data", sep="\t", names=names, dtype={"user_id": str, "item_id": str}
    )
    events = events.drop(columns="rating").sort_values("timestamp", kind="stable")
    last = events.groupby("user_id").cumcount(ascending=False) == 0
    training = events[~last]
    cases = events[last].set_index("user_id")
    cases = cases.assign(seed=training.groupby("user_id")["item_id"].last())
    return training, cases.assign(
        rare=cases["item_id"].map(events["item_id"].value_counts()) <= RARE
    )


def report(label: str, cases: pd.DataFrame, ask: Callable[[str, str], suchlike.Hits]) -> None:
    found = pd.Series(
        {
            user: case.item_id in [hit.id for hit in ask(user, case.seed)]
            for user, case in cases.iterrows()
        }
    )
    print(f"{label:40} {found.mean():8.3f} {found[cases['rare']].mean():8.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    training, cases = split(folder)
    settings = {
        "encoder": "sbert",
        "model": "all-mpnet-base-v2",
        "use": "genres,year,title",
        "behaviour": "item2vec",
    }
    published = suchlike.build(folder, training, **settings)
    default = suchlike.build(folder, training)
    print(
        f"Hit rate at 10 for {len(cases)} users; for the {cases['rare'].sum()} whose film has {RARE} ratings or fewer"
    )
    for alpha in ALPHAS:
        report(
            f"SBERT and Word2Vec, alpha {alpha}",
            cases,
            lambda _, seed, a=alpha: published.similar(seed, alpha=a),
        )
    report("suchlike, similar to the same film", cases, lambda _, seed: default.similar(seed))
    report(
        "suchlike, next after the same film", cases, lambda _, seed: default.recommend(likes=[seed])
    )
    report("suchlike, from the whole history", cases, lambda user, _: default.recommend(user=user))


if __name__ == "__main__":
    main()
