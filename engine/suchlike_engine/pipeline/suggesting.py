"""Answer `suggest`: the items, brands and categories that someone may be typing."""

import numpy as np

from suchlike_engine.arrays import Mask, Rows
from suchlike_engine.content.config import cell_tags
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.resolve import resolve_fields
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.matching import looks_like_a_code
from suchlike_engine.search.syntax import MAX_CHARACTERS
from suchlike_engine.search.tag_index import tag_name
from suchlike_engine.search.tag_lookup import FoundTag, find_tags
from suchlike_engine.search.typeahead import best_rows, find_typed
from suchlike_schemas.queries import Suggest
from suchlike_schemas.results import SuggestedValue, Suggestion, Suggestions

# At most this many brands and categories are offered.
_MAX_VALUES = 5


def suggest(context: RequestContext, query: Suggest) -> Suggestions:
    """Return the suggestions for what has been typed so far."""
    visibility = context.visibility
    catalog = context.catalog
    fields = resolve_fields(context, query.fields) if query.fields else None
    corpus = visibility.corpus()
    results = visibility.results(query.filter).mask
    text = query.q.strip()[:MAX_CHARACTERS]
    typed = find_typed(corpus, text, results)

    # A whole title or a code comes first.
    exact = [corpus.titled(text)] if text else []
    if looks_like_a_code(text):
        exact += [corpus.coded(text), corpus.coded(text, prefix=True)]
    rows = [row for found in exact for row in _most_popular(context, found, results, query.k)]
    rows += best_rows(corpus, typed, context.snapshot.popularity, query.k).tolist()
    suggestions = [
        Suggestion(
            catalog.id(row), visibility.name(row), catalog.cells(row, fields) if fields else {}
        )
        for row in list(dict.fromkeys(rows))[: query.k]
    ]
    tags = find_tags(corpus, "".join(typed.keys), results, _MAX_VALUES) if typed.keys else []
    return Suggestions(suggestions, [_as_value(context, corpus, tag) for tag in tags])


def _most_popular(context: RequestContext, rows: Rows, results: Mask, count: int) -> list[int]:
    if not len(rows):
        return []
    rows = np.unique(rows[results[rows]])
    order = np.argsort(-context.snapshot.popularity[rows], kind="stable")
    return list(rows[order[:count]].tolist())


def _as_value(context: RequestContext, corpus: Corpus, tag: FoundTag) -> SuggestedValue:
    """Spell a tag as an item that the caller may see does."""
    name = corpus.fields[tag.field].name
    key = _as_value, tag.name, tag.document
    value = corpus.memo.get(key)
    if value is None:
        cell = context.catalog.cells(tag.document, [name])[name]
        tags = cell_tags(context.catalog.columns[name], cell)
        value = next(each for each in tags if tag_name(name, each) == tag.name)
        corpus.memo.keep(key, value)
    return SuggestedValue(name, value, tag.items)
