"""What a scenario's options do to a query."""

import pandas as pd
import pytest

from catalogs import ids
from suchlike.cli import main
from suchlike_schemas.errors import InvalidRequest, OverLimit, UnknownField, UnknownScenario
from suchlike_schemas.queries import Search, Similar

OWN = [{"filter": "brand = Own", "by": 5}]
TITLES = frozenset({"title"})


@pytest.fixture(scope="module")
def index(build_pottery):
    return build_pottery()


def test_a_scenario_is_its_options(index):
    options = {
        "k": 4,
        "filter": "price < seed(price) * 2",
        "boost": OWN,
        "pin": [{"id": "p8", "at": 2}],
        "exclude": ["p9"],
        "distinct": "added",
        "diversity": 0.2,
        "fields": ["title"],
    }
    index.set_scenario("all", history="only", sort="price", facets=["brand"], **options)
    hits = index.similar("p1", scenario="all")
    assert len(hits) == 4
    assert hits == index.similar("p1", **options)
    assert hits.list_id and hits.variant is None


def test_a_request_replaces_values_and_adds_to_filters(index):
    index.set_scenario(
        "cheap", k=3, filter="price < 20", sort="price", facets=["brand"], diversity=0.5
    )
    assert index.search(scenario="cheap").facets.keys() == {"brand"}
    given = {"k": 10, "sort": "-price", "facets": [], "diversity": 0}
    hits = index.search(scenario="cheap", filter="brand = Own OR price > 50", **given)
    assert hits == index.search(filter="price < 20 AND brand = Own", **given)
    assert (len(hits), hits.facets) == (10, {})


def test_a_variant_is_laid_over_its_scenario(index):
    variants = {"plain": {}, "own": {"k": 2, "filter": "brand = Own OR brand = Acme"}}
    index.set_scenario("page", k=5, filter="price < 30 OR price > 90", variants=variants)
    expected = {
        "plain": {"k": 5, "filter": "price < 30 OR price > 90"},
        "own": {"k": 2, "filter": "(price < 30 OR price > 90) AND brand IN [Own, Acme]"},
    }
    seen = set()
    for user in range(20):
        hits = index.similar("p1", scenario="page", user=f"new{user}")
        assert hits == index.similar("p1", **expected[hits.variant])
        seen.add(hits.variant)
    assert seen == set(variants)


def test_a_public_key_uses_hidden_fields_without_reading_them(index):
    options = {
        "filter": "margin > 0.2",
        "boost": [{"filter": "margin > 0.8", "by": 9}],
        "distinct": "price",
        "sort": "-in_stock",
    }
    index.set_scenario(
        "secret", fields=["title", "margin"], facets=["margin"], exclude=["zzz"], **options
    )
    engine = index._engine
    body = engine.ask_json(Search(scenario="secret"), TITLES)
    for hidden in (b"margin", b"price", b"in_stock", b"zzz"):
        assert hidden not in body
    found = ids(engine.ask(Search(scenario="secret"), TITLES).results)
    assert len(found) == 10
    assert all(index.item(item)["margin"] > 0.2 and index.item(item)["in_stock"] for item in found)
    with pytest.raises(UnknownField):
        engine.ask(Search(scenario="secret", distinct="price"), TITLES)


def test_a_public_key_is_not_told_which_field_a_scenario_fails_on(index):
    index.set_scenario("relative", filter="margin > seed(margin)")
    assert index._engine.ask(Similar(item="p1", scenario="relative"), TITLES).results
    with pytest.raises(InvalidRequest, match=r"seed\(margin\)"):
        index.search(scenario="relative")
    with pytest.raises(InvalidRequest, match="with a secret key") as refusal:
        index._engine.ask(Search(scenario="relative"), TITLES)
    assert "margin" not in str(refusal.value)


def test_a_public_batch_pays_for_its_scenarios(index):
    index.set_scenario("long", k=1000)
    query = Similar(item="p1", scenario="long")
    assert index._engine.ask(query, TITLES).results
    with pytest.raises(OverLimit, match="`scenario`"):
        index._engine.ask_batch_json([query] * 10, TITLES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": "prise < 3"}, "Did you mean 'price'"),
        ({"filter": "price < seed(prise)"}, "Did you mean 'price'"),
        ({"boost": [{"filter": "price <", "by": 2}]}, "ends too soon"),
        ({"facets": ["title"]}, "A facet is of"),
        ({"sort": "-nothing"}, "no field 'nothing'"),
        ({"pin": [{"id": "gone"}]}, "cannot be pinned"),
        ({"variants": {"b": {"distinct": "nothing"}}}, "In the variant 'b'"),
    ],
)
def test_a_scenario_that_cannot_work_is_not_saved(index, options, message):
    with pytest.raises(InvalidRequest, match=message):
        index.set_scenario("broken", **options)
    with pytest.raises(UnknownScenario):
        index.similar("p1", scenario="broken")


def test_an_export_under_a_scenario_names_its_lists(index, tmp_path):
    index.set_scenario("mail", k=2, history="only", variants={"a": {}, "b": {}})
    index.export("recommend", tmp_path / "mail.csv", users=["u1", "u2"], scenario="mail")
    rows = pd.read_csv(tmp_path / "mail.csv")
    assert rows.groupby("user").list_id.nunique().to_dict() == {"u1": 1, "u2": 1}
    for user, lines in rows.groupby("user"):
        hits = index.recommend(user, scenario="mail")
        assert (lines.id.tolist(), set(lines.variant)) == (ids(hits), {hits.variant})


def test_the_command_line_takes_rules_and_the_results_page(index, capsys):
    folder = str(index.path)
    assert (
        main(["together", folder, "p1", "p2", "--boost", "brand = Own", "5", "--pin", "p8", "2"])
        == 0
    )
    printed = [line.split()[1] for line in capsys.readouterr().out.splitlines()[1:]]
    assert printed == ids(index.together(["p1", "p2"], boost=OWN, pin=[{"id": "p8", "at": 2}]))

    assert (
        main(
            [
                "search",
                folder,
                "--sort",
                "-price",
                "--offset",
                "3",
                "-k",
                "1",
                "--facets",
                "brand,price",
            ]
        )
        == 0
    )
    out, err = capsys.readouterr()
    hits = index.search(sort="-price", offset=3, k=1, facets=["brand", "price"])
    assert "400 items match" in err
    assert hits[0].id in out
    assert "{value} ({count})".format(**hits.facets["brand"][0]) in out
    assert "{min} to {max}".format(**hits.facets["price"]) in out

    assert main(["suggest", folder, "bir", "--filter", "brand = Birch"]) == 0
    birches = index.search(filter="brand = Birch").total
    assert capsys.readouterr().out.split()[-3:] == ["brand", "Birch", str(birches)]
