"""Say in words how a round's variants compare."""

import math
from collections.abc import Mapping

from suchlike_schemas.experiments import Measure, VariantResults

_NOTHING_YET = {
    "clicks": "nobody has clicked",
    "orders": "no order is credited",
    "value": "no value is credited",
}


def describe(
    variants: Mapping[str, VariantResults], measure: Measure, targets: Mapping[str, float | None]
) -> str:
    """Return a sentence for each variant after the first. `targets` are `Comparison.target`."""
    first, *others = variants
    if not others:
        return "There is nothing to compare. Give the scenario two or more variants."
    baseline = variants[first].per_person[measure].mean
    sentences = []
    for name in others:
        variant = variants[name]
        difference = variant.difference
        target = targets[name]
        if difference is None:
            sentence = f"It is too early to tell {name!r} from {first!r}: each needs people first."
        elif difference.low is None or difference.high is None:
            reason = "everyone has done the same" if baseline else _NOTHING_YET[measure]
            sentence = f"It is too early to tell {name!r} from {first!r}: so far, {reason}."
        elif target is not None:
            sentence = (
                f"It is too early to tell {name!r} from {first!r}: about {variant.people_needed:,} more people "
                f"would show a difference of {_amount(target, baseline, '')} in {measure} per person."
            )
        else:
            low = _amount(difference.low, baseline, "+")
            high = _amount(difference.high, baseline, "+")
            sentence = (
                f"{name!r} is {variant.verdict} than {first!r}: {_amount(difference.mean, baseline, '+')} in "
                f"{measure} per person, likely between {low} and {high}."
            )
        sentences.append(sentence)
    return " ".join(sentences)


def roughly(count: float) -> int:
    """Round a count up to two significant digits."""
    step = 10 ** max(0, len(str(math.ceil(count))) - 2)
    return int(max(1, math.ceil(count / step)) * step)


def _amount(difference: float, baseline: float, sign: str) -> str:
    """Write a difference as a share of the first variant's mean, or as it is if that has none."""
    if baseline <= 0:
        return f"{difference:{sign}.3g}"
    share = difference / baseline
    return f"{share:{sign},.0%}" if abs(share) >= 0.1 else f"{share:{sign}.1%}"
