"""Say why items are alternatives to one: by their content, and by what refined their scores."""

import numpy as np

from suchlike_engine.arrays import Rows
from suchlike_engine.catalog.visibility import Visibility
from suchlike_engine.content.config import cell_text
from suchlike_engine.explain.behaviour_reasons import naming_source
from suchlike_engine.explain.content_reasons import HIDDEN_SIGNAL, Reasons
from suchlike_engine.explain.content_sentences import VAGUE_KINDS, Sentence, reword
from suchlike_engine.similar.scoring import SimilarScorer
from suchlike_engine.similar.terms import BEHAVIOUR, NAMED_WORK, TERMS
from suchlike_engine.similar.works import names_work
from suchlike_schemas.results import Why

# Behaviour is the reason if it earned this share of what content did, and content says little.
_MIN_BEHAVIOUR_SHARE = 0.2
_DECIMALS = 4
_LEAST_SHOWN = 10.0**-_DECIMALS

_UNIT_WEIGHT = np.ones(1, np.float32)


def similar_reasons(scorer: SimilarScorer, reasons: Reasons, rows: Rows) -> list[Why]:
    """Return the reason for each row. Its signals add up to its score."""
    seed = scorer.seed
    whys = reasons.by_content(scorer.query_vector, np.array([seed]), _UNIT_WEIGHT, rows)
    if scorer.refinements is None:
        return whys
    cosines = scorer.cosines(rows)
    terms = scorer.terms(rows, cosines)
    names = _signal_names(scorer, reasons)
    for why, row, cosine, amounts in zip(
        whys, rows.tolist(), cosines.tolist(), terms.T.tolist(), strict=True
    ):
        if not any(amounts):
            continue
        for name, amount in zip(names, amounts, strict=True):
            if abs(amount) >= _LEAST_SHOWN:
                why.signals[name] = round(why.signals.get(name, 0) + amount, _DECIMALS)
        # A sequel has the first one's title in its own, and the name that they share says more.
        is_named = amounts[NAMED_WORK] > 0 and why.kind != "shared_name"
        if is_named and _word_as_named(why, reasons, seed, row):
            continue
        if why.kind in VAGUE_KINDS and amounts[BEHAVIOUR] > _MIN_BEHAVIOUR_SHARE * max(cosine, 0):
            reword(why, naming_source("same_taste", reasons, seed), reasons.because(seed))
    return whys


def _signal_names(scorer: SimilarScorer, reasons: Reasons) -> list[str]:
    """Return each term's name in a reason. One that may come from a hidden field has none."""
    assert scorer.refinements is not None
    hidden = set()
    if reasons.visibility.is_public:
        if reasons.visibility.fields.has_hidden_block:
            hidden |= {"shared_people", "named_work"}
        ratings = scorer.refinements.ratings
        if ratings and not ratings.scheme.columns <= reasons.visibility.columns.keys():
            hidden.add("audience_gap")
    return [HIDDEN_SIGNAL if name in hidden else name for name in TERMS]


def _word_as_named(why: Why, reasons: Reasons, seed: int, row: int) -> bool:
    """Say that one item names the other, if the caller can read that it does. Return if so."""
    visibility = reasons.visibility
    if not visibility.sees_titles or not visibility.items.mask[seed]:
        return False
    catalog = visibility.catalog
    name = reasons.name(seed)
    if names_work(_readable_text(visibility, row), catalog.name(seed)):
        sentence = Sentence("names_item", f"Refers to {name}", {"titles": [name]})
    elif names_work(_readable_text(visibility, seed), catalog.name(row)):
        sentence = Sentence("named_by_item", f"Referred to by {name}", {"titles": [name]})
    else:
        return False
    reword(why, sentence, reasons.because(seed))
    return True


def _readable_text(visibility: Visibility, row: int) -> str:
    item = visibility.catalog.item(row)
    columns = [
        column
        for column in visibility.columns.values()
        if column.encoded and column.role in ("title", "text")
    ]
    return "\n".join(cell_text(column, item[column.name]) for column in columns)
