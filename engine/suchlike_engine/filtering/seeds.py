"""Put the seed's own values into a filter such as `price < seed(price)`."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from suchlike_engine.filtering.fields import cell_values, find_column
from suchlike_engine.filtering.syntax import Condition, SeedValue, Test, leaves, parse_filter
from suchlike_schemas.columns import Column, Item
from suchlike_schemas.errors import InvalidFilter


@lru_cache(256)
def uses_seed(text: str) -> bool:
    """Return whether a filter has `seed(…)` anywhere."""
    return _has_seed(parse_filter(text))


@lru_cache(256)
def split_by_seed(text: str) -> tuple[Condition | None, Condition]:
    """Split a filter that has `seed(…)` into two conditions that must both hold.

    The first, if there is one, is the same for every seed, so its mask can be kept.
    """
    condition = parse_filter(text)
    if isinstance(condition, Test) or condition.operator != "and":
        return None, condition
    fixed = tuple(member for member in condition.members if not _has_seed(member))
    seeded = tuple(filter(_has_seed, condition.members))
    if not fixed:
        return None, condition
    return condition._replace(members=fixed), condition._replace(members=seeded)


def _has_seed(condition: Condition) -> bool:
    return any(test.seed_values for test in leaves(condition))


def with_seeds(
    condition: Condition, seeds: Sequence[Item], columns: Mapping[str, Column]
) -> Condition:
    """Return the condition with each `seed(field)` replaced by the values of all the seeds."""
    if not isinstance(condition, Test):
        members = tuple(with_seeds(member, seeds, columns) for member in condition.members)
        return condition._replace(members=members)
    if not condition.seed_values:
        return condition
    values = list(condition.values)
    tested = find_column(condition.field, columns)
    for seed_value in condition.seed_values:
        values += _values(seed_value, seeds, find_column(seed_value.field, columns), tested)
    if not values and condition.operator == "!=":
        # A missing value fails every comparison, and nothing equals one of no values.
        return Test(condition.field, "=")
    return Test(condition.field, condition.operator, tuple(dict.fromkeys(values)))


def _values(
    seed_value: SeedValue, seeds: Sequence[Item], column: Column, tested: Column
) -> list[str]:
    """Return the seeds' values in a column, as they would be written in a filter."""
    if tested.role in ("number", "date", "flag") and column.role != tested.role:
        raise InvalidFilter(
            f"{tested.name!r} holds a {tested.role}, and seed({column.name}) does not. "
            "Compare fields of one kind."
        )
    values = [value for seed in seeds for value in cell_values(seed[column.name])]
    if seed_value.times == 1 and seed_value.plus == 0:
        return [str(value) for value in values]
    if column.role != "number":
        raise InvalidFilter(f"seed({column.name}) is not a number, so it takes no *, + or -.")
    # Twelve digits drop the error of binary arithmetic, so that 100 * 1.1 is 110.
    return [f"{float(value) * seed_value.times + seed_value.plus:.12g}" for value in values]
