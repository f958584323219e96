"""The plan of a search for a text or a vector."""

import numpy as np

from suchlike_engine.compute.top_k import top_places
from suchlike_engine.content.space import QueryVector
from suchlike_engine.content.user_vectors import unit_vector
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan, reaching
from suchlike_engine.pipeline.rankers.cosine import (
    ClassicTextRanker,
    VectorRanker,
    plain_words_vector,
)
from suchlike_engine.pipeline.rankers.text import Meaning, TextRanker
from suchlike_engine.search.matching import WordMatches
from suchlike_engine.search.real_words import (
    LanguageModel,
    above_chance,
    is_real_word,
    looks_like_a_word,
)
from suchlike_schemas.errors import Forbidden, InvalidRequest
from suchlike_schemas.queries import Search

# At most this many items match by meaning alone.
_MAX_CLOSE = 40
# Each must be this far from the cosine of unrelated texts toward 1.
_CLOSE = 0.3
# And this far, if neither the catalog nor the model's vocabulary has any word of the query.
_CLOSE_TO_UNKNOWN = 0.42
# Each must also be this share as far as the nearest item is.
_SHARE_OF_NEAREST = 0.65
# That rises to this, as more items have all the words.
_SHARE_BESIDE_WORDS = 0.85


def plan_search(context: RequestContext, query: Search) -> Plan:
    """Return the plan for a query that has a text or a vector."""
    text = query.q or ""
    if bool(text.strip()) == (query.vector is not None):
        raise InvalidRequest("A search takes either some text, as `q`, or a `vector`.")
    if query.vector is not None:
        by_vector = _vector_ranker(context, query.vector)
        return Plan((by_vector,), by_vector.similarities, by_vector.scores)

    corpus = context.visibility.corpus()
    if context.allowance:
        corpus = corpus.metered(context.allowance.spend_places)
    synonyms = context.catalog.text.synonyms(context.snapshot.synonyms)
    words = WordMatches(corpus, text, synonyms, context.snapshot.model)
    if words.codes:
        words.prefer(context.catalog.find(text.strip()))
    meaning = _meaning(context, words, is_required=query.min_score is not None)
    ranker = _text_ranker(context, words, meaning)
    if query.min_score is not None:
        matches = reaching(ranker.similarities, words.permitted, query.min_score)
    else:
        matches = words.matching_rows()
        if meaning and meaning.close:
            matches = np.concatenate([matches, meaning.close])
    corrected = words.meant.corrected
    return Plan((ranker,), ranker.similarities, ranker.scores, matches=matches, corrected=corrected)


def _is_readable(context: RequestContext) -> bool:
    """Return whether the caller may search the vectors, which they may not if a field is hidden."""
    return context.visibility.sees_block(context.catalog.content.config.blocks[0])


def _text_ranker(
    context: RequestContext, words: WordMatches, meaning: Meaning | None
) -> TextRanker | ClassicTextRanker:
    catalog = context.catalog
    encoder = catalog.content.config.encoder
    # The weights in a TF-IDF vector count the hidden items' words too.
    is_plain = encoder == "counts" or (encoder == "tfidf" and not context.visibility.is_public)
    if is_plain and _is_readable(context):
        return ClassicTextRanker(catalog, words, plain_words_vector(catalog.content, words), None)
    if encoder == "sbert" and meaning:
        return ClassicTextRanker(catalog, words, meaning.vector, meaning.close_cosine)
    return TextRanker(catalog, words, meaning, context.snapshot.popularity)


def _meaning(context: RequestContext, words: WordMatches, is_required: bool) -> Meaning | None:
    """Embed the query and find the items that are clearly close to it, unless it is nonsense."""
    model = context.snapshot.model
    if model is None or not _is_readable(context):
        return None
    closeness = _closeness(model, words)
    has_matches = len(words.rows) > 0 or bool(words.codes) or bool(words.titled)
    if closeness is None and not (has_matches or is_required):
        return None
    vector = QueryVector.of_dense(model.encode_query(words.meant.text))
    if not vector.length:
        return None
    if closeness is None:
        return Meaning(vector, [], np.inf, {})
    close_cosine = above_chance(model, closeness)
    nearest = _nearest(context, words, vector)
    lead = max(nearest.values(), default=0) - model.chance_cosine
    share = _SHARE_OF_NEAREST + words.sufficiency() * (_SHARE_BESIDE_WORDS - _SHARE_OF_NEAREST)
    least = max(close_cosine, model.chance_cosine + share * lead)
    close = [row for row, cosine in nearest.items() if cosine >= least]
    return Meaning(vector, close, close_cosine, nearest)


def _nearest(context: RequestContext, words: WordMatches, vector: QueryVector) -> dict[int, float]:
    """Return the permitted items that may match by meaning, with their cosines.

    Where the query is in the catalog's own words, the nearest have some of those too. That spares
    a scan of all vectors, which is the one step of a search that must grow with the catalog.
    """
    content = context.catalog.content
    if words.is_in_catalogs_words():
        rows = words.best(_MAX_CLOSE)
        return dict(zip(rows.tolist(), content.cosines(vector, rows).tolist(), strict=True))
    allowed = context.catalog.allowed()
    if words.permitted is not allowed.mask:
        allowed = allowed.narrowed(words.permitted)
    rows = content.roughly_nearest(vector, Scope(allowed), _MAX_CLOSE)
    cosines = content.cosines(vector, rows)
    places, _ = top_places(rows, cosines, _MAX_CLOSE)
    return dict(zip(rows[places].tolist(), cosines[places].tolist(), strict=True))


def _closeness(model: LanguageModel, words: WordMatches) -> float | None:
    """Return how close an item must be to match by meaning, or None if the query has none."""
    terms = [each for each in words.meant.terms if not each.is_stop_word and not each.is_code]
    if words.is_code:
        return None
    if any(len(each.places) or is_real_word(model, each.text) for each in terms):
        return _CLOSE
    readable = [each.text for each in terms if looks_like_a_word(model, each.text)]
    if not readable:
        return None
    # A model's vocabulary has few whole words of other scripts.
    return _CLOSE_TO_UNKNOWN if all(map(str.isascii, readable)) else _CLOSE


def _vector_ranker(context: RequestContext, numbers: list[float]) -> VectorRanker:
    content = context.catalog.content
    # Without a meaning block, the vectors' places and weights come from every item's words.
    if context.visibility.is_public and not (content.config.has_meaning and _is_readable(context)):
        raise Forbidden(
            "This index's vectors are made from more than is public. Search by text, or use a secret key."
        )
    vector = unit_vector(numbers, content.index.vectors.shape[1])
    return VectorRanker(content, QueryVector.of_dense(vector))
