"""The routes of what the owner sets with no rebuild, and of how each scenario is doing."""

from suchlike_schemas.experiments import AllResults, ScenarioResults
from suchlike_schemas.results import Written
from suchlike_schemas.scenarios import Scenario, Synonyms
from suchlike_service.messages import Nothing, ScenarioName, Scenarios
from suchlike_service.route import NAME, Call, Route

_SCENARIO = f"/v1/scenarios/{NAME}"


def _scenarios(call: Call, _: Nothing) -> Scenarios:
    return Scenarios(call.index.scenarios())


def _scenario(call: Call, _: Nothing) -> Scenario:
    return call.index.scenario(call.name)


def _set_scenario(call: Call, scenario: Scenario) -> Scenario:
    call.index.set_scenario(call.name, scenario)
    return scenario


def _delete_scenario(call: Call, _: Nothing) -> Written:
    call.index.delete_scenario(call.name)
    return Written(accepted=1)


def _synonyms(call: Call, _: Nothing | None) -> Synonyms:
    return Synonyms(call.index.synonyms())


def _set_synonyms(call: Call, sent: Synonyms) -> Synonyms:
    call.index.set_synonyms(sent.synonyms)
    return _synonyms(call, None)


def _results(call: Call, asked: ScenarioName) -> ScenarioResults | AllResults:
    if asked.scenario is None:
        return call.index.all_results()
    return call.index.results(asked.scenario)


RULE_ROUTES = [
    Route("GET", "/v1/scenarios", "secret", _scenarios, Nothing, Scenarios, "Every scenario"),
    Route("GET", _SCENARIO, "secret", _scenario, Nothing, Scenario, "One scenario"),
    Route(
        "PUT",
        _SCENARIO,
        "secret",
        _set_scenario,
        Scenario,
        Scenario,
        "Save a scenario, whole",
        thread="writes",
    ),
    Route(
        "DELETE",
        _SCENARIO,
        "secret",
        _delete_scenario,
        Nothing,
        Written,
        "Delete a scenario",
        thread="writes",
    ),
    Route("GET", "/v1/synonyms", "secret", _synonyms, Nothing, Synonyms, "The synonyms"),
    Route(
        "PUT",
        "/v1/synonyms",
        "secret",
        _set_synonyms,
        Synonyms,
        Synonyms,
        "Replace the synonyms",
        thread="writes",
    ),
    Route(
        "GET",
        "/v1/results",
        "secret",
        _results,
        ScenarioName,
        (ScenarioResults, AllResults),
        "What each variant of a scenario has earned",
        thread="reports",
    ),
]
