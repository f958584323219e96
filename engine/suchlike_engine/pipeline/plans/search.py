"""The plan of a search for a text or a vector."""

from suchlike_engine.content.space import QueryVector
from suchlike_engine.content.user_vectors import unit_vector
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan
from suchlike_engine.pipeline.rankers.cosine import PlainWordsRanker, VectorRanker
from suchlike_engine.pipeline.rankers.text import TextRanker
from suchlike_schemas.errors import Forbidden, InvalidRequest
from suchlike_schemas.queries import Search


def plan_search(context: RequestContext, query: Search) -> Plan:
    text = query.q or ""
    has_text = bool(text.strip())
    if has_text == (query.vector is not None):
        raise InvalidRequest("A search takes either some text, as `q`, or a `vector`.")
    ranker = (
        _text_ranker(context, text)
        if query.vector is None
        else _vector_ranker(context, query.vector)
    )
    return Plan((ranker,), ranker.similarities, ranker.scores)


def _text_ranker(context: RequestContext, text: str) -> TextRanker | VectorRanker:
    visibility = context.visibility
    content = context.catalog.content
    encoder = content.config.encoder
    # A block that mixes in a hidden field would let a public key search that field.
    is_readable = visibility.sees_block(content.config.blocks[0])
    # The weights in a TF-IDF vector count the hidden items' words too.
    is_plain = encoder == "counts" or (encoder == "tfidf" and not visibility.is_public)
    if is_plain and is_readable:
        return PlainWordsRanker(content, text)
    model = context.snapshot.model
    meaning = QueryVector.of_dense(model.encode_query(text)) if model and is_readable else None
    if encoder == "sbert" and meaning:
        return VectorRanker(content, meaning, "meaning")
    return TextRanker(visibility, text, meaning)


def _vector_ranker(context: RequestContext, numbers: list[float]) -> VectorRanker:
    content = context.catalog.content
    config = content.config
    # Without a meaning block, the vectors' places and weights come from every item's words.
    if context.visibility.is_public and not (
        config.has_meaning and context.visibility.sees_block(config.blocks[0])
    ):
        raise Forbidden(
            "This index's vectors are made from more than is public. Search by text, or use a secret key."
        )
    vector = unit_vector(numbers, content.index.vectors.shape[1])
    return VectorRanker(content, QueryVector.of_dense(vector), "vector")
