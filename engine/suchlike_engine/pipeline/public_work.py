"""Bound the work of a public request, from the request alone and before any of it is done.

Limits on single options would multiply, so a request has one budget that it may spend as it likes.
A unit is about a millisecond in the worst case at 100,000 items. After changing a price or a
ranker, run scripts/public_work.py.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from suchlike_engine.filtering.seeds import uses_seed
from suchlike_engine.filtering.syntax import leaves, parse_filter
from suchlike_engine.pipeline.boosts import MAX_LEVELS
from suchlike_engine.pipeline.cursor import served_count
from suchlike_engine.pipeline.rerank import block_sizes
from suchlike_engine.pipeline.scenarios import variant_options
from suchlike_schemas import limits
from suchlike_schemas.errors import InvalidRequest, OverLimit
from suchlike_schemas.queries import Query, Recommend, Search, Together
from suchlike_schemas.scenarios import Scenario

_QUERY = 3.0  # a scan of the vector index, and a pool of candidates
_RESULT = 0.06  # scoring it, and its reason
_RANKED = 0.008  # a result that is scored and then skipped
_PERSONAL = 10  # times as much, where each is compared with a user's history
# With `diversity`, a skipped result is also compared with all that are picked before it.
_DIVERSE = 0.04
_FACET = 4.0  # counting a field's values
_HISTORY_ITEM = 0.1  # each is compared with every candidate
_HISTORY_READ = 100  # of the likes, and of the dislikes; the blend reads no more
_ID = 0.005  # looking it up
_SCAN = 15.0  # the similarity of every item, which `min_score` and `distinct` may need
_TEXT = 10.0  # a run of the text model, however short, and weighing corrections
_QUERY_CHARACTER = 0.2  # it may be a token of its own to the text model
_NAME_CHARACTER = 0.02  # parsing a filter, or matching the name of a field
_TEST = 2.0  # a pass over a field's values
_LONG_LIST = 50  # past this many values, a test sorts the field's own
_LONG_LIST_TEST = 25.0

Work = dict[str, float]  # units, by the part of the request that they are for


def check_work(queries: Sequence[Query], scenarios: Mapping[str, Scenario]) -> None:
    """Raise OverLimit if the queries together are more work than a public key may ask for."""
    work: Work = defaultdict(float)
    filters = [text for query in queries for text in _filters(query)]
    for query in queries:
        for part, units in _ranking_work(query).items():
            work[part] += units
        work["`fields`"] += _NAME_CHARACTER * sum(len(name) + 1 for name in query.fields or ())
        work["`distinct`"] += _NAME_CHARACTER * len(query.distinct or "")
        # The owner chose what a scenario costs, but not how often a batch repeats it.
        if len(queries) > 1 and query.scenario and query.scenario in scenarios:
            work["`scenario`"] += _scenario_work(scenarios[query.scenario])
    texts = [query.q for query in queries if isinstance(query, Search) and query.q]
    work["`q`"] = _QUERY_CHARACTER * sum(map(len, texts))
    work["`filter`"] = _NAME_CHARACTER * sum(map(len, filters))
    # Reading the texts is work too, so they are first judged by their length.
    _refuse_past_limit(work)
    if not (texts or filters):
        return
    work["`q`"] = _QUERY_CHARACTER * sum(len(unicodedata.normalize("NFKD", text)) for text in texts)
    work["`q`"] += _TEXT * len(texts)
    # A filter that is repeated is evaluated once, unless it is relative to each query's seed.
    evaluated = set()
    for text in filters:
        if text not in evaluated or _is_relative(text):
            work["`filter`"] += _filter_work(text)
        evaluated.add(text)
    _refuse_past_limit(work)


def _filters(query: Query) -> list[str]:
    texts = [query.filter, *(boost.filter for boost in query.boost)]
    return [text for text in texts if text]


def _ranking_work(query: Query) -> Work:
    history = [query.likes, query.dislikes] if isinstance(query, Recommend) else []
    work = {
        "the number of queries": _QUERY,
        "`k`": _RESULT * query.page_size,
        "`likes` and `dislikes`": _HISTORY_ITEM
        * sum(min(len(ids), _HISTORY_READ) for ids in history),
    }
    if isinstance(query, Together):
        work["`items`"] = _HISTORY_ITEM * min(len(query.items), _HISTORY_READ) + _ID * len(
            query.items
        )
    sort = query.sort if isinstance(query, Search) else None
    if isinstance(query, Search):
        ranked = sum(block_sizes(query.offset + query.page_size + 1)[1:])
        work["`offset`"] = _RANKED * ranked * (_PERSONAL if query.user is not None else 1)
        if query.diversity:
            work["`offset`"] += _DIVERSE * ranked
    # The best are retrieved again for each factor, of which n rules make up to 2 ** n.
    if query.boost:
        work["`boost`"] = sum(work.values()) * min(2 ** len(query.boost) - 1, MAX_LEVELS)
    # Each of these options may have the ranking done twice.
    if query.min_score is not None or query.distinct:
        work["`min_score` and `distinct`"] = sum(work.values()) + _SCAN
    if sort:
        work["`sort`"] = sum(work.values()) + _NAME_CHARACTER * len(sort)
    if query.diversity:
        work["`diversity`"] = sum(work.values())
    work["`likes` and `dislikes`"] += _ID * sum(map(len, history))
    work["`among` and `exclude`"] = _ID * (len(query.among or ()) + len(query.exclude))
    work["`pin`"] = _RESULT * len(query.pin)
    if isinstance(query, Search):
        work["`facets`"] = sum(_FACET + _NAME_CHARACTER * len(name) for name in query.facets or ())
    work["`cursor`"] = _ID * served_count(query.cursor)
    return work


def _scenario_work(scenario: Scenario) -> float:
    """Return the work that the costliest variant adds to a query."""
    costs = []
    for variant in scenario.variants or [None]:
        options = asdict(variant_options(scenario, variant))
        query = Search(
            **{name: options[name] for name in options if name in Search.__struct_fields__}
        )
        relative = [text for text in _filters(query) if _is_relative(text)]
        costs.append(sum(_ranking_work(query).values()) + sum(map(_filter_work, relative)))
    return max(costs) - _QUERY


def _is_relative(text: str) -> bool:
    try:
        return uses_seed(text)
    except InvalidRequest:
        return False  # it is that query's own problem


def _filter_work(text: str) -> float:
    try:
        condition = parse_filter(text)
    except InvalidRequest:
        return 0.0  # it is that query's own problem, and the rest of a batch is still answered
    return sum(
        _LONG_LIST_TEST if len(test.values) > _LONG_LIST else _TEST for test in leaves(condition)
    )


def _refuse_past_limit(work: Work) -> None:
    total = sum(work.values())
    if total > limits.PUBLIC_WORK:
        largest = max(work, key=work.__getitem__)
        raise OverLimit(
            f"This request is {total:,.1f} units of work, and the limit with a public key is {limits.PUBLIC_WORK}. "
            f"The largest part, {work[largest]:,.1f}, is for {largest}. Ask for less at once, or use a secret key."
        )
