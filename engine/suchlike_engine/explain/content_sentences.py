"""Choose the most telling thing that two items have in common, and put it into a sentence."""

from typing import Any

from msgspec import Struct

from suchlike_engine.explain.phrases import listed
from suchlike_engine.explain.shared_features import RELATED_COSINE, SharedFeatures
from suchlike_schemas.results import Why

# The cosine from which two items are called much alike.
CLOSE_COSINE = 0.5
# The kinds of reason that name nothing which the two items share.
VAGUE_KINDS = frozenset(
    {"somewhat_alike", "close_in_field", "comparable", "little_in_common", "unrelated"}
)
# The kinds that `compared_with` gives by words and tags, which no new price or date can make untrue.
LASTING_KINDS = frozenset(
    {"shared_name", "same_maker", "shared_tags", "shared_words", "much_alike", "somewhat_alike"}
)

# A sentence names at most this many things.
_MAX_NAMED = 3


class Sentence(Struct):
    """The parts of a `Why` that say something."""

    kind: str
    text: str
    args: dict[str, Any]


def reword(why: Why, sentence: Sentence, because: list[str]) -> None:
    """Give a reason another sentence, and the ids behind that. Its signals stay."""
    why.text = sentence.text
    why.kind = sentence.kind
    why.args = sentence.args
    why.because = because


def compared_with(
    title: str, shared: SharedFeatures, closeness: float, has_hidden: bool
) -> Sentence:
    """Say the most specific thing that ties a hit to the item with this title."""
    found = _by_what_is_shared(title, shared, closeness) or _by_degree(title, shared, closeness)
    if found is not None:
        return found
    if has_hidden:  # the two may have much in common in hidden fields
        return Sentence("comparable", f"Comparable to {title}", {})
    return Sentence("little_in_common", f"Has only a little in common with {title}", {})


def _by_what_is_shared(title: str, shared: SharedFeatures, closeness: float) -> Sentence | None:
    if shared.series:
        name = max(shared.series, key=len)
        text = f"Shares the name “{name}” with {title}"
        if name == title:
            text = f"Shares its name with {title}"
        return Sentence("shared_name", text, {"name": name})
    if shared.makers:
        makers = _first(shared.makers)
        tags = shared.categories[:1] if shared.are_one_kind else []
        facts = [f"By {listed(makers)}", *(f"tagged {tag}" for tag in tags)]
        text = f"{listed(facts)}, like {title}"
        return Sentence("same_maker", text, {"people": makers, "tags": tags})
    if shared.tags:
        tags = _first(shared.tags)
        return Sentence("shared_tags", f"Shares {listed(tags)} with {title}", {"tags": tags})

    names = shared.names
    words = shared.words
    if names:
        names = _first(names)
        already_said = " ".join(names).casefold()
        words = [word for word in words if word not in already_said]
    words = words[: _MAX_NAMED - len(names)]
    # One word may be shared by chance, as may any between items that are about different things.
    are_telling = len(words) > 1 and closeness >= RELATED_COSINE
    if not shared.are_one_kind and (names or are_telling or (words and not shared.categories)):
        cited = listed(names + [f"“{word}”" for word in words])
        return Sentence("shared_words", f"Mentions {cited}, like {title}", {"words": names + words})
    if shared.categories:
        tags = _first(shared.categories)
        return Sentence("shared_tags", f"Tagged {listed(tags)}, like {title}", {"tags": tags})
    return None


def _by_degree(title: str, shared: SharedFeatures, closeness: float) -> Sentence | None:
    if closeness >= CLOSE_COSINE:
        return Sentence("much_alike", f"Much like {title}", {})
    if shared.codes:
        field = shared.codes[0]
        text = f"Has the same {_spoken(field)} as {title}"
        return Sentence("same_field", text, {"field": field})
    if closeness >= RELATED_COSINE:
        return Sentence("somewhat_alike", f"Somewhat like {title}", {})
    if shared.numbers:
        field = shared.numbers[0]
        return Sentence("close_in_field", f"Close to {title} in {_spoken(field)}", {"field": field})
    return None


def _first(labels: list[str]) -> list[str]:
    return list(dict.fromkeys(labels))[:_MAX_NAMED]


def _spoken(field: str) -> str:
    return field.replace("_", " ").lower()
