"""/v1/preview, without a browser."""

import pytest


def test_a_preview_gives_what_the_saved_scenario_would(server):
    scenario = {"k": 4, "filter": "year < seed(year)", "pin": [{"id": "verse-2", "at": 2}]}
    asked = {"similar": {"item": "bread-9"}, "scenario": scenario}
    [previewed] = server.post("/v1/preview", asked).json["answers"]
    server.put("/v1/scenarios/older", scenario)
    served = server.get("/v1/similar", item="bread-9", scenario="older").json
    server.delete("/v1/scenarios/older")
    assert previewed == served | {"list_id": None}
    assert previewed["results"][1]["id"] == "verse-2"


@pytest.mark.parametrize(
    ("asked", "detail"),
    [
        ({"scenario": {}}, "exactly one of"),
        ({"search": {"scenario": "home"}}, "takes no scenario"),
        ({"search": {}, "scenario": {"variants": {"b": {"sort": "yeer"}}}}, "variant 'b'"),
        ({"search": {}, "scenario": {"pin": [{"id": "absent"}]}}, "cannot be pinned"),
        ({"search": {}, "synonyms": [["alone"]]}, "two or more"),
    ],
)
def test_a_preview_refuses_what_a_save_would(server, asked, detail):
    answer = server.post("/v1/preview", asked)
    assert answer.status == 400
    assert detail in answer.json["detail"]
