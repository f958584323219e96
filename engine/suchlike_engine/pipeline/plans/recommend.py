"""The plan of `recommend`. Model selection and evaluation get their rankers here too."""

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.behaviour.channels import LATER, PROPAGATED_TO, TOGETHER, TWO_STEPS
from suchlike_engine.behaviour.config import RepeatConfig
from suchlike_engine.behaviour.items import UNSEEN
from suchlike_engine.behaviour.model import Blend
from suchlike_engine.behaviour.query import BehaviourQuery
from suchlike_engine.behaviour.repeats import RepeatModel
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plans.base import Plan, Rankers, RowScorer
from suchlike_engine.pipeline.rankers.alpha import alpha_ranker, alpha_rankers
from suchlike_engine.pipeline.rankers.base import Ranker
from suchlike_engine.pipeline.rankers.blend import BlendRanker
from suchlike_engine.pipeline.rankers.content import ContentRanker
from suchlike_engine.pipeline.rankers.graph import ChannelRanker, GraphRanker
from suchlike_engine.pipeline.rankers.popular import PersonalisedPopularRanker, PopularRanker
from suchlike_engine.pipeline.rankers.repeats import NewOrRepeatRanker, RepeatRanker
from suchlike_engine.users.histories import History
from suchlike_schemas.queries import HistoryMode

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
# Only the blend's scores compare with a repeat's. Under another method, the repeats with this score
# come first: their odds are 1 to 55 or better.
_LIKELY_REPEAT = 0.5
# What an index with no log takes for the repeat model.
_UNTRAINED_REPEATS = RepeatModel(RepeatConfig().min_odds)


def plan_recommend(
    context: RequestContext, history: History, alpha: float | None, mode: HistoryMode | None = None
) -> Plan:
    """Return the plan that recommends from a history, or by popularity if that says nothing.

    `mode` says what becomes of the items that the user has had, and None is the index's default. A
    category page takes "include", since it must not hide what they bought.
    """
    mode = mode or _default_mode(context)
    merged = history.merged()
    plan = _plan_by_taste(context, merged, alpha)._replace(seen=seen_rows(context, merged, mode))
    if mode == "exclude":
        return plan
    liked_rows = merged.rows[merged.weights > 0]
    if mode == "only":
        plan = plan._replace(matches=liked_rows, fallback=None)
    if alpha is not None or not len(liked_rows):
        return plan

    liked = history
    if not history.has_only_likes:
        liked = history.take((history.weights > 0) & np.isin(history.rows, liked_rows))
    behaviour = context.snapshot.behaviour
    model = behaviour.repeats(context.visibility.is_public) if behaviour else _UNTRAINED_REPEATS
    repeats = RepeatRanker.of(model, context.catalog, liked)
    if mode == "only":
        # "Buy again" must not lead with what was only looked at.
        bought = repeats.bought()
        return plan._replace(rankers=(bought, repeats) if len(bought.rows) else (repeats,))
    first, *backfill = plan.rankers
    if isinstance(first, BlendRanker):
        return plan._replace(rankers=(NewOrRepeatRanker(first, repeats), *backfill))
    if model.network is None and model.odds <= _UNTRAINED_REPEATS.odds:
        return plan  # nothing shows that people come back, so these items rank as any others do
    return plan._replace(rankers=(repeats.from_score(_LIKELY_REPEAT), *plan.rankers))


def _plan_by_taste(context: RequestContext, merged: History, alpha: float | None) -> Plan:
    """Return the plan that ranks items as if all were new to the user."""
    profile = content_profile(context, merged)
    has_likes = merged.has_likes
    by_behaviour = _behaviour_rankers(context, merged, profile, alpha) if has_likes else ()
    # With only dislikes and no log, there is no popularity either, so content ranks what is least
    # like them.
    if not profile.is_empty and (has_likes or not context.snapshot.manifest.events):
        rankers = by_behaviour or content_rankers(profile)
        return Plan(rankers, profile.similarities, profile.similarities)
    popular = popular_ranker(context, None if profile.is_empty else profile)
    fallback = None if by_behaviour else popular.name
    return Plan((*by_behaviour, popular), profile.similarities, popular.scores, fallback=fallback)


def _default_mode(context: RequestContext) -> HistoryMode:
    return "include" if context.snapshot.manifest.settings.repeat else "exclude"


def seen_rows(context: RequestContext, merged: History, mode: HistoryMode | None = None) -> Rows:
    """Return the items of a history, which has each once, that are not to be recommended.

    What was disliked or returned is among them under every mode.
    """
    if (mode or _default_mode(context)) == "exclude":
        return merged.rows
    return merged.rows[merged.weights < 0]


def _behaviour_rankers(
    context: RequestContext,
    merged: History,
    profile: ContentProfile,
    alpha: float | None,
) -> Rankers:
    """Return the rankers of `alpha` or of the method that the build chose, or none for content."""
    if alpha:
        return alpha_rankers(context, profile, alpha)
    behaviour = context.snapshot.behaviour
    if behaviour is None or alpha == 0:
        return ()
    method = behaviour.method
    if method == "content":
        return ()
    if method == "popular":
        return popular_rankers(popular_ranker(context), profile)
    query = behaviour_query(context, merged, profile)
    if profile.is_empty and query.recent.items.features[:, UNSEEN].all():
        return ()  # nothing is known of the history, so anything would be passed off as related
    if method == "blend":
        assert behaviour.blend is not None
        return blend_rankers(query, behaviour.blend)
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


def blend_rankers(query: BehaviourQuery, blend: Blend) -> Rankers:
    """Return the rankers of the method "blend"."""
    return (BlendRanker(query, blend), ContentRanker(query.profile))


def single_signal_ranker(context: RequestContext, history: History, name: str) -> Ranker:
    """Return a ranker that uses one of SINGLE_SIGNALS alone. The history has at least one like."""
    merged = history.merged()
    profile = content_profile(context, merged)
    if name == "behaviour vectors":
        return alpha_ranker(context, profile, 1.0)
    query = behaviour_query(context, merged, profile)
    return GraphRanker(query) if name == "links" else ChannelRanker(query, _CHANNELS[name])


def popular_ranker(
    context: RequestContext, disliked: ContentProfile | None = None
) -> PopularRanker:
    """Return the ranker for a request with nothing to go on, or with dislikes alone."""
    popularity = context.visibility.popularity(context.snapshot.popularity)
    return PopularRanker(popularity, context.snapshot.arrays.typicality, disliked)


def content_profile(context: RequestContext, merged: History) -> ContentProfile:
    """Return the content profile of a history that has each item once."""
    return ContentProfile(context.catalog.content, merged.rows, merged.weights)


def behaviour_query(
    context: RequestContext, merged: History, profile: ContentProfile
) -> BehaviourQuery:
    """Return a history, which has each item once, as the behaviour rankers need it."""
    return BehaviourQuery(
        context.snapshot.behaviour_space(context.visibility.is_public), merged, profile
    )


def affinity(context: RequestContext, history: History) -> RowScorer:
    """Return a function that says how well items suit a user, on any scale."""
    profile = content_profile(context, history.merged())
    behaviour = context.snapshot.behaviour
    if behaviour is None or behaviour.method in ("content", "popular"):
        return profile.similarities
    return alpha_ranker(context, profile, _AFFINITY_ALPHA).scores
