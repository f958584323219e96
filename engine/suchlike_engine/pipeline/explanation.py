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
    if np.count_nonzero(results.boosts) or np.count_nonzero(results.lifts):
        adjustments = zip(results.boosts.tolist(), results.lifts.tolist(), strict=True)
        whys = [_adjusted(why, *amounts) for why, amounts in zip(whys, adjustments, strict=True)]
    return whys


def no_reasons(results: Candidates) -> list[Why]:
    """Return an empty reason for each result, so that a response keeps its shape."""
    return [Why("") for _ in range(results.size)]


def _by_one_ranker(context: RequestContext, results: Candidates) -> list[Why]:
    """Explain results that one ranker scored.

    Its evidence serves only if it scored them all in one run.
    """
    source, *other_runs = dict.fromkeys(results.sources.tolist())
    evidence = None if other_runs else source.evidence
    whys: list[Why] = source.ranker.explain(results.rows, context.reasons, evidence)
    return whys


def _adjusted(why: Why, personal: float, lift: float) -> Why:
    """Return the reason with what personalisation and `boost` added to the score."""
    text = why.text
    signals = dict(why.signals)
    args = dict(why.args)
    personal = round(personal, 4)
    if personal:
        signals["taste"] = personal
    if personal > 0:
        text += "; it also suits your taste"
        args["personalised"] = True
    if lift:
        signals["boost"] = round(lift, 4)
        text += "; boosted by this site" if lift > 0 else "; ranked lower by this site"
        args["rule"] = "boosted" if lift > 0 else "buried"
    return Why(text, why.because, signals, why.kind, args)
