"""The explain stage: ask the ranker that scored each result for its reason."""

import numpy as np

from suchlike_engine.pipeline.candidates import Candidates, Source
from suchlike_engine.pipeline.context import RequestContext
from suchlike_schemas.results import Why


def explain(context: RequestContext, results: Candidates) -> list[Why]:
    """Return the reason for each result."""
    sources: list[Source] = results.sources.tolist()
    rankers = list(dict.fromkeys(source.ranker for source in dict.fromkeys(sources)))
    if len(rankers) == 1:
        whys = _by_one_ranker(context, results)
    else:
        by_place: dict[int, Why] = {}
        for ranker in rankers:
            places = np.flatnonzero([source.ranker is ranker for source in sources])
            by_place.update(
                zip(places.tolist(), _by_one_ranker(context, results.take(places)), strict=True)
            )
        whys = [by_place[place] for place in range(results.size)]
    for why, boost in zip(whys, results.boosts.tolist(), strict=True):
        if boost:
            _add_personal_boost(why, round(boost, 4))
    return whys


def _by_one_ranker(context: RequestContext, results: Candidates) -> list[Why]:
    """Explain results that one ranker scored.

    Its evidence serves only if it scored them all in one run.
    """
    source, *other_runs = dict.fromkeys(results.sources.tolist())
    evidence = None if other_runs else source.evidence
    whys: list[Why] = source.ranker.explain(results.rows, context.reasons, evidence)
    return whys


def _add_personal_boost(why: Why, boost: float) -> None:
    if boost:
        why.signals["taste"] = boost
    if boost > 0:
        why.text += "; it also suits this user's taste"
