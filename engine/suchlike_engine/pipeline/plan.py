"""Pick the rankers for a query. Requests, model selection and evaluation all get theirs here."""

from collections.abc import Callable
from typing import NamedTuple

from suchlike_engine.arrays import NO_ROWS, Floats, Rows
from suchlike_engine.behaviour.channels import LATER, PROPAGATED_TO, TOGETHER, TWO_STEPS
from suchlike_engine.behaviour.items import UNSEEN
from suchlike_engine.behaviour.model import Task
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.content.space import QueryVector
from suchlike_engine.content.user_vectors import unit_vector
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.rankers.alpha import AlphaRanker
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.blend import BlendRanker
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.cosine import PlainWordsRanker, VectorRanker
from suchlike_engine.pipeline.rankers.graph import ChannelRanker, GraphRanker
from suchlike_engine.pipeline.rankers.popular import PersonalisedPopularRanker, PopularRanker
from suchlike_engine.pipeline.rankers.text import TextRanker
from suchlike_engine.pipeline.resolve import Resolved
from suchlike_engine.users.histories import History
from suchlike_schemas.errors import Forbidden, InvalidRequest
from suchlike_schemas.queries import Query, Search

RowScorer = Callable[[Rows], Floats]
Rankers = tuple[Ranker, ...]  # each one backfills where those before it run out

# What an evaluation calls the channels of the item graph that it scores alone.
_CHANNELS = {
    "sequence": LATER,
    "co-occurrence": TOGETHER,
    "two steps": TWO_STEPS,
    "lent": PROPAGATED_TO,
}
SINGLE_SIGNALS = (*_CHANNELS, "links", "behaviour vectors")

# A user's affinity for an item is the mean of its content and behaviour cosines.
_AFFINITY_ALPHA = 0.5


class Plan(NamedTuple):
    """How one query is ranked."""

    rankers: Rankers
    similarity: RowScorer  # what a result shows as its `similarity`, and `min_score` tests
    estimate: RowScorer  # a guess at the rankers' order that is quick enough for the whole catalog
    seen: Rows = NO_ROWS  # the query's own items, which are not to be results
    fallback: str | None = (
        None  # what the response calls the ranking, if the query gave nothing to go on
    )
    affinity: RowScorer | None = (
        None  # how well items suit the user, if the results are to be personalised
    )


def make_plan(context: RequestContext, query: Query, resolved: Resolved) -> Plan:
    """Return the plan for a query of any kind."""
    if isinstance(query, Search):
        plan = _plan_search(context, query)
    elif resolved.seed is not None:
        plan = _plan_similar(context, resolved.seed, query.alpha)
    else:
        return plan_recommend(context, resolved.history, query.alpha)
    if len(resolved.history.rows):
        return plan._replace(affinity=_affinity(context, resolved.history))
    return plan


def _plan_similar(context: RequestContext, seed: int, alpha: float | None) -> Plan:
    history = History.of([seed], 1.0)
    profile = _profile(context, history)
    rankers = _behaviour_rankers(context, "similar", history, profile, alpha) or content_rankers(
        profile
    )
    return Plan(rankers, profile.similarities, profile.similarities, history.rows)


def plan_recommend(context: RequestContext, history: History, alpha: float | None) -> Plan:
    """Return the plan that recommends from a history, or by popularity if that says nothing."""
    merged = history.merged()
    profile = _profile(context, merged)
    seen = seen_rows(context, merged)
    has_likes = len(merged.rows) > 0 and merged.weights.max() > 0
    by_behaviour = (
        _behaviour_rankers(context, "recommend", history, profile, alpha) if has_likes else ()
    )
    # With only dislikes and no log, there is no popularity either, so content ranks what is least
    # like them.
    if not profile.is_empty and (has_likes or not context.snapshot.manifest.events):
        return Plan(
            by_behaviour or content_rankers(profile),
            profile.similarities,
            profile.similarities,
            seen,
        )
    popular = popular_ranker(context, None if profile.is_empty else profile)
    fallback = None if by_behaviour else popular.name
    return Plan((*by_behaviour, popular), profile.similarities, popular.scores, seen, fallback)


def seen_rows(context: RequestContext, merged: History) -> Rows:
    """Return the items of a history, which has each once, that are not to be recommended."""
    if context.snapshot.manifest.settings.repeat:
        return merged.rows[merged.weights < 0]
    return merged.rows


def _behaviour_rankers(
    context: RequestContext,
    task: Task,
    history: History,
    profile: ContentProfile,
    alpha: float | None,
) -> Rankers:
    """Return the rankers of `alpha` or of the method that the build chose, or none for content."""
    behaviour = context.snapshot.behaviour
    if behaviour is None and alpha:
        raise InvalidRequest(
            f"alpha is {alpha}, but this index knows no behaviour. Build it with --events, or leave alpha out."
        )
    if behaviour is None or alpha == 0:
        return ()
    if alpha is not None:
        return (_alpha_ranker(context, profile, alpha), ContentRanker(profile))
    method = behaviour.method(task)
    if method == "content":
        return ()
    if method == "popular":
        return popular_rankers(popular_ranker(context), profile)
    query = _behaviour_query(context, history, profile)
    if profile.is_empty and query.recent.items.features[:, UNSEEN].all():
        return ()  # nothing is known of the history, so anything would be passed off as related
    if method == "blend":
        return blend_rankers(query, behaviour.network(task))
    return graph_rankers(query)


def content_rankers(profile: ContentProfile) -> Rankers:
    """Return the rankers of the method "content"."""
    return (ContentRanker(profile),)


def popular_rankers(popular: PopularRanker, profile: ContentProfile) -> Rankers:
    """Return the rankers of the method "popular"."""
    return (PersonalisedPopularRanker(popular, profile), ContentRanker(profile))


def graph_rankers(query: BehaviourQuery) -> Rankers:
    """Return the rankers of the method "links"."""
    return (GraphRanker(query), ContentRanker(query.profile))


def blend_rankers(query: BehaviourQuery, network: BlendNetwork) -> Rankers:
    """Return the rankers of the method "blend"."""
    return (BlendRanker(query, network), ContentRanker(query.profile))


def single_signal_ranker(context: RequestContext, history: History, name: str) -> Ranker:
    """Return a ranker that uses one of SINGLE_SIGNALS alone. The history has at least one like."""
    profile = _profile(context, history.merged())
    if name == "behaviour vectors":
        return _alpha_ranker(context, profile, 1.0)
    query = _behaviour_query(context, history, profile)
    return GraphRanker(query) if name == "links" else ChannelRanker(query, _CHANNELS[name])


def popular_ranker(
    context: RequestContext, disliked: ContentProfile | None = None
) -> PopularRanker:
    """Return the ranker for a request with nothing to go on, or with dislikes alone."""
    popularity = context.visibility.popularity(context.snapshot.popularity)
    return PopularRanker(popularity, context.snapshot.arrays.typicality, disliked)


def _profile(context: RequestContext, merged: History) -> ContentProfile:
    return ContentProfile(context.catalog.content, merged.rows, merged.weights)


def _behaviour_query(
    context: RequestContext, history: History, profile: ContentProfile
) -> BehaviourQuery:
    return BehaviourQuery(
        context.snapshot.behaviour_space(context.visibility.is_public), history, profile
    )


def _alpha_ranker(context: RequestContext, profile: ContentProfile, alpha: float) -> AlphaRanker:
    behaviour = context.snapshot.behaviour
    assert behaviour is not None
    is_public = context.visibility.is_public
    return AlphaRanker(
        context.snapshot.behaviour_space(is_public), behaviour.index(is_public), profile, alpha
    )


def _affinity(context: RequestContext, history: History) -> RowScorer:
    """Return a function that says how well items suit a user, on any scale."""
    profile = _profile(context, history.merged())
    behaviour = context.snapshot.behaviour
    if behaviour is None or behaviour.method("recommend") in ("content", "popular"):
        return profile.similarities
    return _alpha_ranker(context, profile, _AFFINITY_ALPHA).scores


def _plan_search(context: RequestContext, query: Search) -> Plan:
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
