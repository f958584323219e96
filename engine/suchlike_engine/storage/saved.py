"""The scenarios and synonyms that are saved in the live store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
from msgspec import Struct

from suchlike_engine.values.folding import single_spaced
from suchlike_schemas.errors import InvalidRequest, UnknownScenario, shown, suggest
from suchlike_schemas.parsing import parse
from suchlike_schemas.scenarios import Scenario, Synonyms

# The names of the settings in the store.
SYNONYMS = "synonyms"
SCENARIO_PREFIX = "scenario/"

# What the results call the only variant of a scenario that has none.
DEFAULT_VARIANT = "default"

SynonymGroups = tuple[tuple[str, ...], ...]


class Round(Struct, frozen=True):
    """The time in which a scenario's variants stay the same. Only its own lists count in it."""

    id: str
    since: float  # epoch seconds
    variants: tuple[str, ...]  # at least one; the others are compared with the first


class SavedScenario(Struct, frozen=True):
    """A scenario as the store keeps it."""

    scenario: Scenario
    rounds: tuple[Round, ...]  # the present one first


@dataclass(frozen=True, eq=False)
class Saved:
    """The scenarios and synonyms of one moment."""

    by_name: Mapping[str, SavedScenario] = field(default_factory=dict)
    synonyms: SynonymGroups = ()

    @cached_property
    def scenarios(self) -> Mapping[str, Scenario]:
        """The options of each scenario, in the order of their names."""
        return {name: self.by_name[name].scenario for name in sorted(self.by_name)}

    def require(self, name: str) -> SavedScenario:
        """Return the scenario of that name, or raise UnknownScenario."""
        if name not in self.by_name:
            raise UnknownScenario(
                f"There is no scenario {shown(name)}. {suggest(name, self.scenarios)}"
            )
        return self.by_name[name]

    def after(self, settings: Mapping[str, bytes | None]) -> "Saved":
        """Return what is saved once these settings have their new values."""
        by_name = dict(self.by_name)
        synonyms = self.synonyms
        for setting, value in settings.items():
            name = setting.removeprefix(SCENARIO_PREFIX)
            if value is None:
                by_name.pop(name, None)
            elif setting == SYNONYMS:
                synonyms = msgspec.json.decode(value, type=SynonymGroups)
            else:
                by_name[name] = msgspec.json.decode(value, type=SavedScenario)
        return Saved(by_name, synonyms)


def synonym_groups(groups: Sequence[Sequence[str]]) -> SynonymGroups:
    """Return groups of synonyms without repeats or stray spaces, or raise InvalidRequest."""
    tidied = []
    for position, group in enumerate(parse(Synonyms, {"synonyms": groups}).synonyms):
        phrases = tuple(dict.fromkeys(map(single_spaced, group)))
        if len(phrases) < 2 or not all(phrases):
            raise InvalidRequest(
                f"synonyms[{position}] is {shown(group)}. A group is two or more different words or phrases, "
                'none of them empty, such as ["sofa", "couch"].'
            )
        tidied.append(phrases)
    return tuple(tidied)
