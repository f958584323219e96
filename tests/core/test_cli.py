import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import suchlike
from catalogs import films, log
from suchlike.cli import main
from suchlike.commands.query import _FALLBACK_NOTES
from suchlike_indexer.text_tables import format_table, printable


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
        (["search", "DIR", "mug", "--vector", "1"], "either some text"),
        (["similar", "nowhere", "war"], "suchlike build"),
        (["build", "nothing.csv", "--out", "DIR"], "nothing.csv"),
        (["export", "DIR", "similar", "--out", "x.txt"], ".csv"),
        (["export", "DIR", "similar", "--out", "no/such/x.csv"], "Cannot write"),
        (["evaluate", "DIR", "--users", "0"], "Give 1 or more"),
        (["similar", "DIR", "war", "--filtr", "x"], "Did you mean '--filter'"),
        (["search", "DIR", "two", "words"], "Put quotes around"),
        (["build", "films.csv", "--out", "--force"], "--out needs a value"),
        (["build", "films.csv"], "--out"),
        (["similar", "DIR", "-5"], "id or title '-5'"),
        (["similar", "DIR", "-50% off"], "id or title '-50% off'"),
        (["similar", "DIR", "--", "--json"], "id or title '--json'"),
        (["keys"], "suchlike keys --help"),
        (["simular"], "simular"),
    ],
)
def test_mistakes_exit_with_2(folder, capsys, arguments, message):
    assert main([folder if word == "DIR" else word for word in arguments]) == 2
    assert message in capsys.readouterr().err


def test_wide_and_combining_characters_line_up():
    rows = [["千と千尋", 1], ["cafe\u0301", 20], ["a\nb", None]]
    assert format_table(rows, right_aligned={1}).splitlines() == [
        "千と千尋   1",
        "cafe\u0301      20",
        "a b",
    ]


@pytest.mark.parametrize("flags", [["-k1"], ["-k", "1", "--min-score", "-1"], ["--among=pk"]])
def test_options_come_anywhere_and_in_any_form(folder, capsys, flags):
    assert main(["similar", *flags, folder, "koi-mil-gaya", "--json"]) == 0
    assert [hit["id"] for hit in json.loads(capsys.readouterr().out)["results"]] == ["pk"]


def test_flags_repeat_and_beat_the_file_only_when_given(tmp_path, capsys):
    (tmp_path / "c.csv").write_text("id,a,b,c\n1,x,y,z\n2,y,z,x\n")
    (tmp_path / "s.toml").write_text("keep = 5\nrepeat = true\ndrafts = true\nday_first = true")
    flags = "--tags a,b --tags c --no-day-first --no-drafts --rating-scale -2,2 --json"
    flags += " --event-weights play=2 --event-weights skip=-1"
    files = [str(tmp_path / "c.csv"), "--config", str(tmp_path / "s.toml")]
    assert main(["inspect", *files, *flags.split()]) == 0
    settings = json.loads(capsys.readouterr().out)["settings"]
    assert "drafts" not in settings
    assert (settings["keep"], settings["repeat"], settings["day_first"]) == (5, True, False)
    assert (settings["tags"], settings["rating_scale"]) == (["a", "b", "c"], [-2, 2])
    assert settings["event_weights"] == {"play": 2, "skip": -1}


@pytest.mark.parametrize(
    ("arguments", "shows"),
    [([], "move-store"), (["build", "-h"], "The log:"), (["--version"], "suchlike 0.")],
)
def test_help_and_version(capsys, arguments, shows):
    assert main(arguments) == 0
    assert shows in capsys.readouterr().out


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
    assert not imported("similar", folder, "war") & {
        "pandas",
        "torch",
        "onnxruntime",
        "openvino",
        "flask",
    }


def test_together_says_what_stood_in_for_an_item_with_no_events(folder, capsys):
    assert main(["together", folder, "pathaan"]) == 0
    assert "what goes with the items most like them" in capsys.readouterr().err


def test_each_documented_fallback_has_a_note():
    manual = (Path(__file__).parents[2] / "docs" / "together.md").read_text("utf-8")
    table = manual.partition("| `fallback` |")[2].partition("\n\n")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(cells))) == set(_FALLBACK_NOTES)
