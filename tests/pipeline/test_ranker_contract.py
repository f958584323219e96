"""What the stages rely on in a ranker. A new ranker gets a line in the `rankers` fixture."""

import inspect
import pkgutil
from importlib import import_module

import numpy as np
import pytest

import suchlike
from behaviour import planted
from suchlike.commands.demo import FILES
from suchlike_engine.content.profile import ContentProfile
from suchlike_engine.filtering.scope import Scope
from suchlike_engine.pipeline import rankers as package
from suchlike_engine.pipeline.context import RequestContext
from suchlike_engine.pipeline.plan import make_plan
from suchlike_engine.pipeline.plans import recommend as plan
from suchlike_engine.pipeline.ranking import retrieve_and_score
from suchlike_engine.pipeline.resolve import resolve
from suchlike_schemas.queries import Recommend, Search, Similar, Together

CLASSES = sorted(
    name
    for module in pkgutil.iter_modules(package.__path__)
    for name, found in vars(import_module(f"{package.__name__}.{module.name}")).items()
    if inspect.isclass(found)
    and found.__module__.endswith(f".{module.name}")
    and name.endswith("Ranker")
    and name != "Ranker"
)


@pytest.fixture(scope="module")
def indexes():
    with (
        planted.build(planted.walks()) as shop,
        suchlike.build(FILES / "films.csv", encoder="tfidf") as films,
    ):
        yield shop, films


@pytest.fixture(scope="module")
def rankers(indexes):
    """By class name, a context and a function that makes such a ranker afresh."""
    shop, films = (RequestContext(index._engine.snapshot()) for index in indexes)
    likes = Recommend(likes=planted.SEEN[:90:30], dislikes=planted.SEEN[-1:])
    history = resolve(shop, likes).history
    profile = ContentProfile(shop.catalog.content, history.rows, history.weights)

    def planned(context, query):
        return context, lambda: make_plan(context, query, resolve(context, query)).rankers[0]

    return {
        "AlphaRanker": planned(shop, Recommend(likes=likes.likes, alpha=0.5)),
        "BlendRanker": planned(shop, likes),
        "BorrowedLinksRanker": planned(shop, Together(items=planted.UNSEEN[:2])),
        "ChannelRanker": (shop, lambda: plan.single_signal_ranker(shop, history, "co-occurrence")),
        "ContentRanker": planned(shop, Recommend(likes=likes.likes, alpha=0)),
        "GraphRanker": (shop, lambda: plan.single_signal_ranker(shop, history, "links")),
        "NewOrRepeatRanker": planned(shop, Recommend(likes=likes.likes, history="include")),
        "PersonalisedPopularRanker": (
            shop,
            lambda: plan.popular_rankers(plan.popular_ranker(shop), profile)[0],
        ),
        "ClassicTextRanker": planned(films, Search(q="a young agent and his family at war")),
        "PopularRanker": planned(shop, Recommend()),
        "RepeatRanker": planned(shop, Recommend(likes=planted.SEEN[::3], history="only")),
        "SimilarRanker": planned(shop, Similar(item=planted.SEEN[0])),
        "TextRanker": planned(shop, Search(q="item 3")),
        "TogetherRanker": planned(shop, Together(items=likes.likes)),
        "VectorRanker": planned(shop, Search(vector=planted.CENTRES[0].tolist())),
    }


@pytest.fixture(params=CLASSES)
def case(request, rankers):
    context, make = rankers[request.param]
    assert type(make()).__name__ == request.param
    return context, make


def everything(context):
    return Scope(context.catalog.allowed())


def some(context, share, seed=0):
    """A random filter, and a few rows to skip."""
    rng = np.random.default_rng(seed)
    scope = everything(context).narrowed(rng.random(context.catalog.size) < share)
    return scope.without(rng.choice(context.catalog.size, 20, replace=False))


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_it_retrieves_distinct_rows_that_are_in_scope(case, share):
    context, make = case
    scope = some(context, share)
    rows = make().retrieve(scope, 10).tolist()
    assert len(set(rows)) == len(rows)
    assert set(rows) <= set(scope.rows().tolist())
    assert len(rows) >= 10 or share < 1


def test_it_gives_a_finite_score_to_rows_that_it_was_given(case):
    context, make = case
    ranker = make()
    rows = ranker.retrieve(everything(context), 10)
    scored = ranker.score(rows)
    assert scored.rows.shape == scored.scores.shape
    assert len(scored.rows) >= 10 and set(scored.rows.tolist()) <= set(rows.tolist())
    assert np.isfinite(scored.scores).all()


def test_scores_do_not_depend_on_the_order_of_the_rows(case):
    context, make = case
    rows = make().retrieve(everything(context), 10)

    def by_row(scored):
        return dict(zip(scored.rows.tolist(), scored.scores.tolist(), strict=True))

    backwards = by_row(make().score(rows[::-1].copy()))
    assert backwards == pytest.approx(by_row(make().score(rows)), abs=1e-5)


def test_a_shorter_list_is_the_start_of_a_longer_one(case):
    context, make = case
    short, long = (retrieve_and_score([make()], everything(context), count) for count in (3, 10))
    assert short.rows.tolist() == long.rows[:3].tolist()
    assert (np.diff(long.scores) <= 0).all()


def test_no_call_changes_what_a_later_one_returns(case):
    context, make = case

    def answer(ranker):
        found = retrieve_and_score([ranker], everything(context), 10)
        whys = ranker.explain(found.rows, context.reasons)
        return found.rows.tolist(), found.scores.tolist(), whys

    used = make()
    other = retrieve_and_score([used], some(context, 0.5), 30)
    used.explain(other.rows, context.reasons, other.sources[0].evidence)
    assert answer(used) == answer(make())


def test_it_explains_each_row_the_same_with_its_evidence_and_without(case):
    context, make = case
    found = retrieve_and_score([make()], everything(context), 10)
    source = found.sources[0]
    helped = source.ranker.explain(found.rows, context.reasons, source.evidence)
    unhelped = make().explain(found.rows, context.reasons)
    assert len(helped) == found.size and all(why.text for why in helped)
    assert [(why.text, why.because) for why in helped] == [
        (why.text, why.because) for why in unhelped
    ]
