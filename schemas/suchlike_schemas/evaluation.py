"""What `suchlike evaluate` measures."""

from typing import Literal

from msgspec import Struct

PageName = Literal["next", "similar", "together", "buy_again"]
# How suchlike does against a baseline. It is "level" if any difference is known to be small, and
# "too_few" if the cases are too few to tell.
Verdict = Literal["better", "level", "too_few", "worse"]


class Estimate(Struct):
    """A mean over users, with its 95% interval."""

    value: float
    low: float
    high: float


class AtK(Struct):
    """One method's metrics over the first `k` results."""

    k: int
    hit_rate: Estimate
    ndcg: Estimate
    mrr: Estimate
    coverage: float  # the share of the catalog that some list shows
    novelty: Estimate  # of the items shown, in bits: -log2 of the share of users who have had each
    diversity: Estimate  # 1 - the mean content cosine of two items in a list


class Method(Struct):
    """One way of ranking, with its metrics. The "blend" is what `recommend` does by default."""

    name: str
    kind: Literal["baseline", "signal", "blend"]
    at: list[AtK]
    rare: Estimate | None  # hit rate at 10 where the hidden item has 1 to 5 users in training
    new: Estimate | None  # hit rate at 10 where it has none


class AlphaPoint(Struct):
    """The hit rate of one fixed blend of content (alpha 0) and behaviour (alpha 1)."""

    alpha: float
    hit_rate: Estimate  # at 10


class Comparison(Struct):
    """suchlike against what a shop would otherwise show, on the same cases."""

    baseline: str
    hit_rate: Estimate  # the baseline's, at 10
    difference: Estimate  # suchlike's less that, paired by case
    verdict: Verdict


class PageQuality(Struct):
    """How well one kind of page finds what was hidden."""

    name: PageName
    title: str
    task: str  # what was asked for, and what was to be found
    cases: int
    unit: str  # what a case is, in the plural, such as "people" or "orders"
    hit_rate: Estimate  # the share of a case's hidden items that are among the first 10
    comparisons: list[Comparison]
    verdict: Verdict  # the least favourable of theirs
    text: str  # the verdicts as a sentence


class Split(Struct):
    """One division of the log into training and test events, and each method's metrics on it."""

    name: Literal["last_item", "time_cut"]
    description: str
    users: int  # scored on their next item; with none, `methods` and `alphas` are empty
    rare_users: int
    new_users: int
    ranking: str  # what the build chose on the training part
    methods: list[Method]
    alphas: list[AlphaPoint]
    pages: list[PageQuality] = []  # those that this split of the log can measure


class Evaluation(Struct):
    """The metrics of one generation, on every split that its log allows."""

    generation: str
    items: int
    users: int
    events: int
    splits: list[Split]  # none, if the log is too small
    notes: list[str]  # such as why a split or a page is missing
    verdict: list[str] = []  # the conclusion, in a sentence or two for each page
