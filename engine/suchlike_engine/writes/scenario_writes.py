"""Check and save scenarios and synonyms."""

import re
import time
from collections.abc import Sequence

import msgspec

from suchlike_engine.snapshot import Snapshot
from suchlike_engine.storage.live.store import digest
from suchlike_engine.storage.saved import (
    DEFAULT_VARIANT,
    SCENARIO_PREFIX,
    SYNONYMS,
    Round,
    SavedScenario,
    synonym_groups,
)
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest, OverLimit, shown
from suchlike_schemas.scenarios import Scenario

# A name goes into addresses, attributes and command lines as it is.
_NAME_LENGTH = 64
_NAME = re.compile(rf"\w[\w.-]{{0,{_NAME_LENGTH - 1}}}")

# A scenario keeps the results of this many rounds, the present one included.
_ROUNDS_KEPT = 10
_ROUND_ID_BYTES = 6


def set_scenario(snapshot: Snapshot, name: str, scenario: Scenario) -> None:
    """Create or replace a scenario. A change to its variants starts a new round."""
    assert snapshot.store is not None
    _check_name("scenario", name)
    for variant in scenario.variants:
        _check_name("variant", variant)
    before = snapshot.saved.by_name.get(name)
    if before is None and len(snapshot.scenarios) >= limits.SCENARIOS:
        raise OverLimit(
            f"There are {limits.SCENARIOS:,} scenarios, which is the limit. Delete one to add {shown(name)}."
        )
    saved = SavedScenario(scenario, _rounds(snapshot, name, scenario, before))
    value = msgspec.json.encode(saved)
    if len(value) > limits.SCENARIO_BYTES:
        raise OverLimit(
            f"The scenario {shown(name)} takes {len(value):,} bytes as JSON, and the limit is "
            f"{limits.SCENARIO_BYTES:,}. Use a filter in place of a long list of ids."
        )
    # A deploy may save every scenario again, and that need not grow the store.
    if saved != before:
        snapshot.store.add_setting(SCENARIO_PREFIX + name, value)


def delete_scenario(snapshot: Snapshot, name: str) -> None:
    """Delete a scenario, or raise UnknownScenario."""
    assert snapshot.store is not None
    snapshot.saved.require(name)
    snapshot.store.add_setting(SCENARIO_PREFIX + name, None)


def set_synonyms(snapshot: Snapshot, groups: Sequence[Sequence[str]]) -> None:
    """Replace all the synonyms."""
    assert snapshot.store is not None
    tidied = synonym_groups(groups)
    if tidied != snapshot.synonyms:
        snapshot.store.add_setting(SYNONYMS, msgspec.json.encode(tidied))


def _check_name(kind: str, name: str) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidRequest(
            f"{shown(name)} cannot name a {kind}. Use up to {_NAME_LENGTH} letters, digits, and _ . - "
            "after the first, as in 'product-page'."
        )


def _rounds(
    snapshot: Snapshot, name: str, scenario: Scenario, before: SavedScenario | None
) -> tuple[Round, ...]:
    """Return the rounds that a scenario has once it is saved, the present one first."""
    variants = tuple(scenario.variants) or (DEFAULT_VARIANT,)
    rounds = before.rounds if before else ()
    if before and before.scenario.variants == scenario.variants:
        # Their order may be new, which changes only the one that the others are compared with.
        return msgspec.structs.replace(rounds[0], variants=variants), *rounds[1:]
    # The offset tells this round from every earlier one of the same name.
    round_id = digest(repr((name, snapshot.offsets.settings, variants)))[:_ROUND_ID_BYTES].hex()
    return Round(round_id, time.time(), variants), *rounds[: _ROUNDS_KEPT - 1]
