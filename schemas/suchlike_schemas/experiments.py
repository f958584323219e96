"""What a scenario's lists have earned, and how its variants compare."""

from typing import Any, Literal

from msgspec import Struct

Measure = Literal["clicks", "orders", "value"]
Verdict = Literal["better", "worse", "too early"]


class _Record(Struct, kw_only=True):
    """A struct that can also be read as its JSON is: `results["verdict"]`."""

    def __getitem__(self, name: str) -> Any:
        if name not in self.__struct_fields__:
            raise KeyError(name)
        return getattr(self, name)


class Estimate(_Record, kw_only=True):
    """A mean over people, and its 95% interval. The ends are None while all people are alike."""

    mean: float
    low: float | None
    high: float | None


class Totals(_Record, kw_only=True):
    """Lists that were served, and what is credited to them."""

    lists: int = 0
    clicks: int = 0
    orders: int = 0
    value: float = 0.0


class VariantResults(Totals, kw_only=True):
    """One variant. The last three fields compare it with the first, which has None for them."""

    people: int = 0
    per_person: dict[Measure, Estimate] = {}
    # In the measure for each person. Its interval holds however often it is looked at.
    difference: Estimate | None = None
    verdict: Verdict | None = None
    people_needed: int | None = None  # more, in all variants together, while it is too early


class RoundResults(_Record, kw_only=True):
    """One round: the time in which a scenario's variants stayed the same."""

    since: str  # ISO 8601
    variants: dict[str, VariantResults]  # a scenario with none has one, named "default"
    verdict: str
    measure: Measure  # what the variants are compared by
    no_user: Totals  # of the requests that named no user, where there are variants to compare
    switched: int  # people who saw two variants before their ids were merged


class ScenarioResults(RoundResults, kw_only=True):
    """A scenario's present round, and those before it, latest first."""

    scenario: str
    earlier: list[RoundResults]


class AllResults(_Record, kw_only=True):
    """The results of every scenario, by name."""

    scenarios: dict[str, ScenarioResults]
