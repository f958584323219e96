import csv
import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def simulation():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "simulate_views.py"))


def test_every_film_is_whole_and_has_its_own_id(films):
    assert all(all(film.values()) and 25 <= len(film["synopsis"].split()) <= 45 for film in films)
    assert len({film["id"] for film in films}) == len(films)


def test_the_simulation_names_only_films_of_the_catalog(films, simulation):
    assert set((simulation["SERIES"] + simulation["HITS"]).split()) <= {
        film["id"] for film in films
    }


def test_the_log_is_what_the_simulation_writes(demo, simulation):
    with (demo / "views.csv").open(encoding="utf-8") as file:
        views = [
            (row["user_id"], row["item_id"], int(row["timestamp"])) for row in csv.DictReader(file)
        ]
    assert views == simulation["simulate"]()
