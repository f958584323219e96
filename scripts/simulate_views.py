"""Write the demo's simulated viewing log: python scripts/simulate_views.py"""

import csv
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path

DEMO = Path(__file__).parent.parent / "suchlike" / "demo"
SEED = 7
VIEWERS = 1_500
START = datetime(2025, 1, 1, tzinfo=UTC)
END = datetime(2026, 1, 1, tzinfo=UTC)

# How much sharing a value with one of a viewer's favourites multiplies a film's appeal.
PULL = {"genres": 2.6, "director": 4.0, "cast": 2.5, "country": 12.0}
CHANCE_OF_SEQUEL = 0.65

SERIES = """
    ek-tha-tiger tiger-zinda-hai war pathaan tiger-3
    dhoom dhoom-2
    golmaal golmaal-returns golmaal-3
    hera-pheri phir-hera-pheri
    koi-mil-gaya krrish krrish-3
    munna-bhai-mbbs lage-raho-munna-bhai
    baahubali baahubali-2
    alien aliens alien-3 prometheus
    blade-runner blade-runner-2049
    batman-begins the-dark-knight the-dark-knight-rises
    star-wars the-empire-strikes-back return-of-the-jedi the-force-awakens
    the-matrix the-matrix-reloaded
    the-terminator terminator-2
    avatar avatar-2
    jurassic-park the-lost-world
    raiders temple-of-doom last-crusade
    back-to-the-future back-to-the-future-2 back-to-the-future-3
    dune dune-2
    mad-max-2 fury-road
    the-hunger-games catching-fire
    iron-man the-avengers infinity-war endgame
    spider-man spider-man-2
    fellowship-of-the-ring the-two-towers return-of-the-king the-hobbit
    harry-potter-1 harry-potter-2 harry-potter-3 harry-potter-4
    pirates-of-the-caribbean dead-mans-chest
    the-godfather the-godfather-2 the-godfather-3
    kill-bill-1 kill-bill-2
    oceans-eleven oceans-twelve
    knives-out glass-onion
    rocky rocky-2 creed
    john-wick john-wick-2
    mission-impossible ghost-protocol fallout
    top-gun top-gun-maverick
    the-bourne-identity the-bourne-supremacy
    casino-royale skyfall
    before-sunrise before-sunset
    paddington paddington-2
    a-fistful-of-dollars for-a-few-dollars-more good-bad-ugly
    toy-story toy-story-2 toy-story-3
    shrek shrek-2
"""
SEQUEL = dict(pair for line in SERIES.splitlines() for pair in pairwise(line.split()))
PREQUEL = {later: earlier for earlier, later in SEQUEL.items()}
HITS = """
    inception the-dark-knight interstellar the-matrix titanic shawshank the-godfather pulp-fiction forrest-gump
    star-wars fellowship-of-the-ring harry-potter-1 toy-story spirited-away parasite alien 3-idiots ddlj pk war dangal
"""

Film = dict[str, set[str]]


def read_films() -> dict[str, Film]:
    with (DEMO / "films.csv").open(encoding="utf-8") as file:
        return {
            row["id"]: {field: set(row[field].split("|")) for field in PULL}
            for row in csv.DictReader(file)
        }


def appeal(film: Film, favourite: Film) -> float:
    """A shared country counts for little where it is the one that most films come from."""
    total = 1.0
    for field, pull in PULL.items():
        shared = (film[field] & favourite[field]) - {"United States"}
        total *= pull ** min(len(shared), 3 if field == "genres" else 1)
    return total


def watch(taste: dict[str, float], count: int, rng: random.Random) -> list[str]:
    """Films drawn by taste.

    A viewer mostly goes on to the sequel, and mostly starts a series at its beginning.
    """
    seen: list[str] = []
    while len(seen) < count:
        film = SEQUEL.get(seen[-1]) if seen and rng.random() < CHANCE_OF_SEQUEL else None
        if film is None or film in seen:
            unseen = [film for film in taste if film not in seen]
            film = rng.choices(unseen, [taste[film] for film in unseen])[0]
            while film in PREQUEL and PREQUEL[film] not in seen and rng.random() < 0.7:
                film = PREQUEL[film]
        seen.append(film)
    return seen


def times(count: int, rng: random.Random) -> list[datetime]:
    minutes = (END - START) // timedelta(minutes=1)
    joined = rng.randrange(minutes * 9 // 10)
    return [
        START + timedelta(minutes=minute)
        for minute in sorted(rng.sample(range(joined, minutes), count))
    ]


def simulate() -> list[tuple[str, str, int]]:
    rng = random.Random(SEED)
    films = read_films()
    fame = {
        film: 4.0 if film in HITS.split() else min(rng.lognormvariate(0, 0.5), 2.5)
        for film in films
    }
    views = []
    for viewer in range(1, VIEWERS + 1):
        favourites = rng.choices(list(films), list(fame.values()), k=rng.choice([1, 1, 2]))
        taste = {
            film: fame[film] * sum(appeal(films[film], films[one]) for one in favourites)
            for film in films
        }
        seen = watch(taste, min(3 + int(rng.lognormvariate(2.1, 0.7)), 60), rng)
        for film, time in zip(seen, times(len(seen), rng), strict=True):
            views.append((f"u{viewer}", film, int(time.timestamp())))
    return sorted(views, key=lambda view: view[2])


def main() -> None:
    with (DEMO / "views.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [("user_id", "item_id", "timestamp"), *simulate()]
        )


if __name__ == "__main__":
    main()
