"""Saving scenarios and synonyms, in Python and on the command line."""

import json

import pytest

import suchlike
from experiments.shop import VARIANTS, buy, click, shown
from suchlike.cli import main
from suchlike_schemas import limits


def test_another_worker_has_a_change_by_its_next_request(index):
    with suchlike.open(index.path) as other:
        assert len(shown(other, "ada")) == 3
        index.set_synonyms([[" sofa ", "day  bed", "sofa"]])
        synonyms = other._engine.snapshot().synonyms
        index.set_scenario("page", k=5, filter="price > 9")
        assert [hit.item["price"] > 9 for hit in shown(other, "ada")] == [True] * 5
        assert other.scenarios() == {"page": {"k": 5, "filter": "price > 9"}}
        assert other._engine.snapshot().synonyms is synonyms
        assert other.synonyms() == [["sofa", "day bed"]]
        index.delete_scenario("page")
        with pytest.raises(suchlike.UnknownScenario):
            shown(other, "ada")


def test_saving_the_same_again_writes_nothing(index):
    index.set_synonyms([["sofa", "couch"]])
    before = index._engine.store.offsets()
    index.set_scenario("page", **index.scenario("page"))
    index.set_synonyms(index.synonyms())
    assert index._engine.store.offsets() == before


def test_a_mistake_is_named_and_nothing_is_saved(index, monkeypatch):
    monkeypatch.setattr(limits, "SCENARIOS", 1)
    many = {f"v{number}": {} for number in range(limits.VARIANTS + 1)}
    mistakes = {
        "cannot name a scenario": lambda: index.set_scenario("a/b"),
        "cannot name a variant": lambda: index.set_scenario("page", variants={"": {}}),
        "Did you mean 'filter'": lambda: index.set_scenario("page", filtr="price > 1"),
        "variant 'b'.*'price'": lambda: index.set_scenario(
            "page", variants={"b": {"sort": "pric"}}
        ),
        "length <= 10": lambda: index.set_scenario("page", variants=many),
        "bytes as JSON": lambda: index.set_scenario("page", exclude=["x" * 999] * 1_100),
        "1 scenarios, which is the limit": lambda: index.set_scenario("home"),
        "Did you mean 'page'": lambda: index.delete_scenario("pages"),
        "no scenario 'home'": lambda: index.results("home"),
        "two or more": lambda: index.set_synonyms([["sofa"]]),
        "none of them empty": lambda: index.set_synonyms([["sofa", " "]]),
        "synonyms.0. is 'sofa'": lambda: index.set_synonyms(["sofa", "couch"]),
        "Unicode": lambda: index.set_synonyms([["sofa", "\ud800"]]),
        "'user_id' is required": lambda: index.add_events({"item_id": "i1"}),
        "token": lambda: index.add_events({"item_id": "i1", "token": "t"}),
    }
    before = index._engine.store.offsets()
    for message, mistake in mistakes.items():
        with pytest.raises(suchlike.Error, match=message):
            mistake()
    assert index._engine.store.offsets() == before


@pytest.fixture
def run(index, capsys):
    def run(command, *words, status=0):
        assert main([*command.split(), str(index.path), *map(str, words)]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


def test_scenario_commands(index, run, tmp_path):
    saved = run("scenarios show", "page")
    assert json.loads(saved) == {"k": 3, "variants": VARIANTS}
    (tmp_path / "page.json").write_text(saved, encoding="utf-16")  # as PowerShell redirects it
    run("scenarios set", "copy", "--file", tmp_path / "page.json")
    run("scenarios set", "page", '{"k": 2}')
    assert index.scenarios() == {"copy": json.loads(saved), "page": {"k": 2}}
    run("scenarios delete", "page")
    assert run("scenarios list").splitlines()[1:] == ['copy      plain, dear  {"k":3}']
    assert "not JSON" in run("scenarios set", "page", "{k: 2}", status=2)
    assert "either as JSON" in run("scenarios set", "page", status=2)


def test_synonym_command(index, run, tmp_path):
    assert run("synonyms", "--add", "sofa, couch", "--add", "tv,telly") == "sofa,couch\ntv,telly\n"
    assert run("synonyms", "--remove", "Couch") == run("synonyms") == "tv,telly\n"
    assert "No group has 'sofa'" in run("synonyms", "--remove", "sofa", status=2)
    text = 'canapé,sofa,\r\n\r\n"1,5 l",magnum,bottle\r\n'
    (tmp_path / "groups.csv").write_bytes(text.encode("utf-8-sig"))
    run("synonyms", "--file", tmp_path / "groups.csv")
    assert index.synonyms() == [["canapé", "sofa"], ["1,5 l", "magnum", "bottle"]]


def test_results_and_users_commands(index, run):
    hits = shown(index, "v")
    index.add_events([click("v", "i7", hits), buy("ada", "i7", "o1", 1234.5)])
    index.close()
    run("users merge", "v", "ada")
    assert "already belongs" in run("users merge", "v", "bob", status=2)
    rows = [line.split() for line in run("results").splitlines()]
    assert [hits.variant, "1", "1", "1", "1", "1,234.50", "1,234.500"] in rows
    run("users forget", "v")
    assert json.loads(run("results", "page", "--json"))["variants"][hits.variant]["people"] == 0
