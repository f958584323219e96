import csv
import json
import subprocess
import sys

import pandas as pd
import pytest

import suchlike
from catalogs import films, log
from suchlike.cli import main
from suchlike.commands.tables import printable


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("cli")
    more = ("x1", "=SUM(A1)", "Action"), ("r1", "Remake", "Romance"), ("r2", "Remake", "Romance")
    films(*more).to_json(scratch / "films.json", orient="records")
    log(("u", "war"), ("u", "golmaal"), ("v", "pk")).to_csv(scratch / "log.csv", index=False)
    files = [str(scratch / name) for name in ("films.json", "log.csv", "index")]
    assert (
        main(["build", files[0], "--events", files[1], "--out", files[2], "--encoder", "onehot"])
        == 0
    )
    return files[2]


def test_a_table_by_title(folder, capsys):
    assert main(["similar", folder, "koi mil gaya", "-k", "1"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "score  id  title  why",
        "0.707  pk  PK     Tagged Sci-Fi, like Koi... Mil Gaya",
    ]


def test_catalog_text_cannot_drive_the_terminal():
    assert printable("a\x1b[2J\nb") == "a [2J b"


def test_json_scores_are_those_of_python(folder, capsys):
    main(["recommend", folder, "--like", "War", "--like", "golmaal", "--like", "ghost", "--json"])
    body = json.loads(capsys.readouterr().out)
    hits = suchlike.open(folder).recommend(user="u")
    assert [(hit["id"], hit["score"]) for hit in body["results"]] == [
        (hit.id, hit.score) for hit in hits
    ]
    assert body["unknown"] == ["ghost"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["similar", "DIR", "Remake"], "r1  Remake\n  r2  Remake"),
        (["similar", "DIR", "Gaya"], "Nearest:\n  koi-mil-gaya"),
        (["similar", "DIR", "war", "-k", "many"], "k is 'many'"),
        (["similar", "DIR", "\udcff"], "Unicode"),
        (["search", "DIR"], "either some text"),
        (["similar", "nowhere", "war"], "suchlike build"),
        (["build", "nothing.csv", "--out", "DIR"], "nothing.csv"),
        (["export", "DIR", "similar", "--out", "x.txt"], ".csv"),
        (["export", "DIR", "similar", "--out", "no/such/x.csv"], "Cannot write"),
        (["evaluate", "DIR"], "too small"),
    ],
)
def test_mistakes_exit_with_2(folder, capsys, arguments, message):
    assert main([folder if word == "DIR" else word for word in arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_mistyped_flag_gets_a_suggestion(folder, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["similar", folder, "war", "--filtr", "x"])
    assert "Did you mean '--filter'" in capsys.readouterr().err


def test_exports_agree_and_formulas_stay_text(folder, tmp_path):
    for suffix in ("csv", "jsonl", "parquet"):
        assert (
            main(
                [
                    "export",
                    folder,
                    "similar",
                    "-k",
                    "2",
                    "--fields",
                    "title,genres",
                    "--out",
                    str(tmp_path / f"x.{suffix}"),
                ]
            )
            == 0
        )
    lines = [json.loads(line) for line in (tmp_path / "x.jsonl").read_text().splitlines()]
    assert [(row["item"], row["rank"], row["id"]) for row in lines[:2]] == [
        ("war", 1, "pathaan"),
        ("war", 2, "x1"),
    ]
    assert pd.read_parquet(tmp_path / "x.parquet")["score"].tolist() == [
        row["score"] for row in lines
    ]
    with (tmp_path / "x.csv").open(newline="") as file:
        assert list(csv.DictReader(file))[1]["title"] == "'" + lines[1]["title"]
    assert len(lines) == 18


def test_a_query_imports_nothing_heavy(folder):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "suchlike", *arguments]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.split("|")[-1].strip() for line in report.splitlines()}

    assert not imported("--help") & {"numpy", "flask"}
    assert not imported("similar", folder, "war") & {"pandas", "torch", "onnxruntime", "flask"}
