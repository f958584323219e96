"""Say in words how each page does against its baselines, and no more than the intervals allow."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from suchlike_engine.arrays import Array
from suchlike_engine.explain.phrases import listed
from suchlike_indexer.evaluation import metrics
from suchlike_schemas.evaluation import Comparison, Estimate, PageName, PageQuality, Split, Verdict

# Fewer cases than this give no verdict, however they fall.
MIN_CASES = 30
# Two methods are level if they differ by less than this share of the baseline's hit rate.
_LEVEL_MARGIN = 0.15


class _Wording(NamedTuple):
    """What is said of a page."""

    title: str
    task: str
    needs: str  # what a log must have for it to be measured


_PAGES: dict[PageName, _Wording] = {
    "next": _Wording(
        "Next item",
        "From a person's history, `recommend` is to find what they went on to have.",
        "people who come back for another item",
    ),
    "similar": _Wording(
        "Similar",
        "From an item that a person looked at, `similar` is to find the one they looked at next.",
        "views, plays or ratings, since orders do not tell what else a buyer considered",
    ),
    "together": _Wording(
        "Together",
        "From up to five items of a hidden basket, `together` is to find one more of it.",
        "orders or sessions with two items or more",
    ),
    "buy_again": _Wording(
        "Buy again",
        "With `history=only`, `recommend` is to find what a person's next order has again.",
        "people who have an item again",
    ),
}
_SPLITS = {
    "time_cut": "After a cut in time",
    "last_item": "With each user's last item or order hidden",
}
_CLAIMS: dict[Verdict, str] = {
    "better": "better than",
    "level": "about the same as",
    "worse": "worse than",
}
_TOO_SMALL = (
    "The log is too small to measure on yet. The index still answers, from content and from what "
    "events there are. Evaluate again once some people have come back for more."
)


def judge(name: PageName, unit: str, hits: Array, baselines: Mapping[str, Array]) -> PageQuality:
    """Compare suchlike with each baseline. Every array is (cases,), of the share that was found."""
    comparisons = []
    for baseline, others in baselines.items():
        hit_rate = metrics.share(others)
        difference = metrics.difference(hits, others)
        verdict = _verdict(len(hits), difference, hit_rate.value)
        comparisons.append(Comparison(baseline, hit_rate, difference, verdict))
    hit_rate = metrics.share(hits)
    return PageQuality(
        name=name,
        title=_PAGES[name].title,
        task=_PAGES[name].task,
        cases=len(hits),
        unit=unit,
        hit_rate=hit_rate,
        comparisons=comparisons,
        verdict=max((compared.verdict for compared in comparisons), key=get_args(Verdict).index),
        text=_sentence(len(hits), unit, hit_rate, comparisons),
    )


def _verdict(cases: int, difference: Estimate, baseline: float) -> Verdict:
    if cases < MIN_CASES:
        return "too_few"
    if difference.low > 0:
        return "better"
    if difference.high < 0:
        return "worse"
    if max(-difference.low, difference.high) <= _LEVEL_MARGIN * baseline:
        return "level"
    return "too_few"


def _sentence(cases: int, unit: str, hit_rate: Estimate, comparisons: list[Comparison]) -> str:
    """Return what the comparisons show. It gives hit rates only where one of them can tell."""
    claims = []
    for verdict, claim in _CLAIMS.items():
        named = [
            f"{compared.baseline} ({compared.hit_rate.value:.1%})"
            for compared in comparisons
            if compared.verdict == verdict
        ]
        if named:
            claims.append(f"{claim} {listed(named)}")
    open_ones = [compared.baseline for compared in comparisons if compared.verdict == "too_few"]
    sentences = []
    if claims:
        sentences.append(f"suchlike finds {hit_rate.value:.1%}, which is {', and '.join(claims)}.")
    if open_ones:
        sentences.append(
            f"There are too few {unit} ({cases:,}) to tell suchlike from {' or '.join(open_ones)}."
        )
    return " ".join(sentences)


def conclusion(splits: Sequence[Split]) -> list[str]:
    """Return a line for each page that was measured.

    The cut in time is the stricter test, so it speaks first. The other adds to it where it differs.
    """
    strictest_first = sorted(splits, key=lambda split: list(_SPLITS).index(split.name))
    lines = []
    for name, wording in _PAGES.items():
        said = []
        sentences = []
        for split in strictest_first:
            for page in split.pages:
                found = [compared.verdict for compared in page.comparisons]
                if page.name == name and found not in said:
                    said.append(found)
                    sentences.append(
                        f"{_SPLITS[split.name]}, {page.text[0].lower()}{page.text[1:]}"
                    )
        if sentences:
            lines.append(f"{wording.title}: {' '.join(sentences)}")
    return lines or [_TOO_SMALL]


def missing_pages(splits: Sequence[Split]) -> list[str]:
    """Return a note for each page that no split could measure, unless that is all of them."""
    measured = {page.name for split in splits for page in split.pages}
    return [
        f'"{wording.title}" is not measured. It needs {wording.needs}.'
        for name, wording in _PAGES.items()
        if measured and name not in measured
    ]
