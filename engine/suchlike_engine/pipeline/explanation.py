"""The explain stage: ask the ranker that scored each result for its reason."""

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.pipeline.candidates import Candidates, Source
from suchlike_engine.pipeline.context import RequestContext
from suchlike_schemas.results import Why


def explain(context: RequestContext, results: Candidates) -> list[Why]:
    """Return the reason for each result."""
    sources: list[Source] = results.sources.tolist()
    runs = list(dict.fromkeys(sources))
    if len(runs) == 1:
        whys = runs[0].ranker.explain(results.rows, context.reasons, runs[0].evidence)
    else:
        whys = _ranker_by_ranker(context, results.rows, sources)
    if np.count_nonzero(results.boosts) or np.count_nonzero(results.lifts):
        adjustments = zip(results.boosts.tolist(), results.lifts.tolist(), strict=True)
        whys = [_adjusted(why, *amounts) for why, amounts in zip(whys, adjustments, strict=True)]
    return whys


def no_reasons(results: Candidates) -> list[Why]:
    """Return an empty reason for each result, so that a response keeps its shape."""
    return [Why("") for _ in range(results.size)]


def _ranker_by_ranker(context: RequestContext, rows: Rows, sources: list[Source]) -> list[Why]:
    """Explain results from several runs. A ranker's evidence serves only if it had just one."""
    by_place: dict[int, Why] = {}
    for ranker in dict.fromkeys(source.ranker for source in sources):
        places = [place for place, source in enumerate(sources) if source.ranker is ranker]
        run, *other_runs = dict.fromkeys(sources[place] for place in places)
        evidence = None if other_runs else run.evidence
        whys = ranker.explain(rows[places], context.reasons, evidence)
        by_place.update(zip(places, whys, strict=True))
    return [by_place[place] for place in range(len(rows))]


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
