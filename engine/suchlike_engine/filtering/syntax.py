"""Parse the filter language into a tree."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidFilter, OverLimit, shown

_GRAMMAR = r"""
?start: either
?either: both (_OR both)*
?both: factor (_AND factor)*
?factor: _NOT factor -> negation
       | "(" either ")"
       | word COMPARISON value -> comparison
       | word _IN values -> one_of
       | word _NOT _IN values -> none_of
       | word _EXISTS -> exists
       | _EXISTS word -> exists
       | word _NOT _EXISTS -> absent
values: "[" _listed? "]" | "(" _listed? ")"
_listed: value ("," value)* ","?
?value: word | NOW -> word | seed
seed: _SEED word ")" [ADJUSTMENT]
word: BARE | QUOTED

_OR.2: /or(?![^\s("'`])/i
_AND.2: /and(?![^\s("'`])/i
_NOT.2: /not(?![^\s("'`])/i
_IN.2: /in(?![^\s(\[])/i
_EXISTS.2: /exists(?![^\s)"'`])/i
NOW.2: /now\s*[-+]\s*\d+[a-z]\b/i
_SEED.2: /seed\s*\(/i
ADJUSTMENT.2: /[-+*]\s*(\d{1,15}(\.\d*)?|\.\d+)/
COMPARISON: /<=|>=|!=|<>|==|=|<|>/
BARE: /[^\s()\[\],=!<>"'`“”][^\s()\[\],=!<>"]*/
QUOTED: /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|“[^”]*”/s
%ignore /\s+/
"""
_EXCERPT_LENGTH = 30  # characters that an error quotes, from where a filter cannot be read
_SAME_AS = {"==": "=", "<>": "!="}
_EXAMPLE = 'A filter looks like: year >= 2000 AND genres IN [Action, "Science Fiction"]. Quote text that has spaces.'


class SeedValue(NamedTuple):
    """A value that is read from the query's own item, as in `seed(price) * 1.2`."""

    field: str
    times: float = 1.0
    plus: float = 0.0


class Test(NamedTuple):
    """A test of one field: a leaf of the tree.

    `operator` is a comparison or "exists". With several values, = means any of them and != none.
    """

    field: str
    operator: str
    values: tuple[str, ...] = ()
    seed_values: tuple[SeedValue, ...] = ()  # further values, once the seed is known
    depth: int = 1
    tests: int = 1


class Group(NamedTuple):
    """Conditions that one operator joins."""

    operator: str  # "and", "or" or "not"
    members: tuple["Test | Group", ...]
    depth: int  # of the tree from here down
    tests: int  # how many leaves it has


Condition = Test | Group
_Values = tuple[str | SeedValue, ...]


def _test(field: str, operator: str, values: _Values) -> Test:
    written = tuple(value for value in values if isinstance(value, str))
    of_seed = tuple(value for value in values if isinstance(value, SeedValue))
    return Test(field, operator, written, of_seed)


def _group(operator: str, members: tuple[Condition, ...]) -> Group:
    """Return a group, and refuse one that is too deep or too large."""
    depth = 1 + max(member.depth for member in members)
    tests = sum(member.tests for member in members)
    group = Group(operator, members, depth, tests)
    if group.depth > limits.FILTER_DEPTH:
        raise OverLimit(
            f"The filter nests more than {limits.FILTER_DEPTH} levels deep. Flatten it."
        )
    if group.tests > limits.FILTER_TESTS:
        raise OverLimit(
            f"The filter has more than {limits.FILTER_TESTS} tests. Gather values with IN [a, b, …]."
        )
    return group


@v_args(inline=True)
class _Builder(Transformer[Token, Condition]):
    """Builds the tree while Lark parses. Each method is named for a rule of the grammar."""

    def word(self, token: Token) -> str:
        if token.type != "QUOTED":
            return str(token)
        return re.sub(r"""\\(["'\\])""", r"\1", token[1:-1])

    def seed(self, field: str, adjustment: Token | None) -> SeedValue:
        if adjustment is None:
            return SeedValue(field)
        amount = float(adjustment[1:])
        if adjustment.startswith("*"):
            return SeedValue(field, times=amount)
        return SeedValue(field, plus=amount if adjustment.startswith("+") else -amount)

    def values(self, *values: str | SeedValue) -> _Values:
        return values

    def comparison(self, field: str, operator: Token, value: str | SeedValue) -> Test:
        return _test(field, _SAME_AS.get(operator, str(operator)), (value,))

    def one_of(self, field: str, values: _Values) -> Test:
        return _test(field, "=", values)

    def none_of(self, field: str, values: _Values) -> Test:
        return _test(field, "!=", values)

    def exists(self, field: str) -> Test:
        return Test(field, "exists")

    def absent(self, field: str) -> Group:
        return self.negation(self.exists(field))

    def negation(self, member: Condition) -> Group:
        return _group("not", (member,))

    def both(self, *members: Condition) -> Group:
        return _group("and", members)

    def either(self, *members: Condition) -> Group:
        return _group("or", members)


@cache
def _parser() -> Any:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Builder())


@lru_cache(256)
def parse_filter(text: str) -> Condition:
    """Return a filter's tree, or raise InvalidFilter with the place where it cannot be read."""
    try:
        condition: Condition = _parser().parse(text)
    except UnexpectedInput as problem:
        if isinstance(problem, UnexpectedToken) and problem.token.type == "$END":
            raise InvalidFilter(f"The filter {shown(text)} ends too soon. {_EXAMPLE}") from None
        at = problem.pos_in_stream or 0
        excerpt = text[at : at + _EXCERPT_LENGTH]
        raise InvalidFilter(
            f"The filter cannot be read at character {at + 1}, {shown(excerpt)}. {_EXAMPLE}"
        ) from None
    return condition


def leaves(condition: Condition) -> Iterator[Test]:
    """Yield each test of a condition."""
    if isinstance(condition, Test):
        yield condition
    else:
        for member in condition.members:
            yield from leaves(member)


def tested_fields(condition: Condition) -> set[str]:
    """Return the names of the fields that a condition tests, as it spells them."""
    return {test.field for test in leaves(condition)}
