"""The plan of `recommend`. Model selection and evaluation get their rankers here too."""

from suchlike_engine.arrays import Rows
from suchlike_engine.behaviour.channels import LATER, PROPAGATED_TO, TOGETHER, TWO_STEPS
from suchlike_engine.behaviour.items import UNSEEN
from suchlike_engine.behaviour.model import Task
from suchlike_engine.behaviour.network import BlendNetwork
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan, Rankers, RowScorer
from suchlike_engine.pipeline.rankers.alpha import AlphaRanker
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.blend import BlendRanker
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.graph import ChannelRanker, GraphRanker
from suchlike_engine.pipeline.rankers.popular import PersonalisedPopularRanker, PopularRanker
from suchlike_engine.users.histories import History
from suchlike_schemas.errors import InvalidRequest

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


def plan_recommend(context: RequestContext, history: History, alpha: float | None) -> Plan:
    """Return the plan that recommends from a history, or by popularity if that says nothing."""
    merged = history.merged()
    profile = content_profile(context, merged)
    seen = seen_rows(context, merged)
    has_likes = len(merged.rows) > 0 and merged.weights.max() > 0
    by_behaviour = (
        behaviour_rankers(context, "recommend", history, profile, alpha) if has_likes else ()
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


def behaviour_rankers(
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
    profile = content_profile(context, history.merged())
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


def content_profile(context: RequestContext, merged: History) -> ContentProfile:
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


def affinity(context: RequestContext, history: History) -> RowScorer:
    """Return a function that says how well items suit a user, on any scale."""
    profile = content_profile(context, history.merged())
    behaviour = context.snapshot.behaviour
    if behaviour is None or behaviour.method("recommend") in ("content", "popular"):
        return profile.similarities
    return _alpha_ranker(context, profile, _AFFINITY_ALPHA).scores
