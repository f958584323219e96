"""Choose the most telling thing that two items have in common, and put it into a sentence."""

from functools import lru_cache
from typing import Any, NamedTuple

import regex
from msgspec import Struct

from suchlike_engine.explain.phrases import listed
from suchlike_engine.search.stop_words import STOP_WORDS
from suchlike_engine.values.folding import fold

# The cosines from which two items are called much alike, and somewhat alike.
CLOSE_COSINE = 0.5
RELATED_COSINE = 0.25
# The kinds of reason that name nothing which the two items share.
VAGUE_KINDS = frozenset(
    {"somewhat_alike", "close_in_field", "comparable", "little_in_common", "unrelated"}
)

# A sentence names at most this many things.
_MAX_NAMED = 3
_CACHED_WORDS = 20_000

# Three or more letters, or two of a script whose words are short; no digits and no Roman numeral.
_WORD = regex.compile(r"(?![ivx]+$)[\p{L}\p{M}]{3,}\+*|[\p{Han}\p{Hangul}\p{Katakana}]{2}|c\+\+|c#")
# English words that say nothing of what an item is, however few items have them.
_VAGUE_TEXT = """
    able actually almost along already also although always among another anyone anything around
    available away back become becomes begin begins best better big boy certain come comes
    complete decide decides different each easily easy either else enough entire especially even
    eventually ever every everyone everything falls few finally find finds first following
    follows four full get gets getting girl give gives goes going good got great however
    including instead just keep keeps last later least less life like little long lot made main
    make makes making man many may maybe men might much must nearly need needs never new next
    now often once one only others over own people perfect person put quickly quite rather
    really same second seems set sets several simply since someone something soon still stuff
    suddenly sure take takes taking thing things third though three together took toward tries
    try trying turn turns two unless until upon use used uses using various very want wants way
    ways well whether whole whose will within without woman women yet young
    """
_VAGUE_WORDS = frozenset(_VAGUE_TEXT.split())


class Sentence(NamedTuple):
    """The parts of a `Why` that say something."""

    kind: str
    text: str
    args: dict[str, Any]


class SharedFeatures(Struct):
    """The labels of what two items have in common. Each list has the most telling first."""

    series: list[str] = []
    makers: list[str] = []  # a director, an author or a brand
    tags: list[str] = []  # each on few items, such as an actor
    names: list[str] = []  # the proper names in their texts
    words: list[str] = []
    categories: list[str] = []  # each on many items, such as a genre
    are_one_kind: bool = False  # one of those categories is narrow, such as "Saddles"
    codes: list[str] = []  # the fields in which they share a value that would tell a reader nothing
    numbers: list[str] = []  # the fields in which they are close

    def needs_words(self) -> bool:
        """Return whether there is nothing that would be named ahead of words."""
        return not (self.series or self.makers or self.tags or self.are_one_kind)


@lru_cache(_CACHED_WORDS)
def is_fit_to_cite(word: str, language: str) -> bool:
    """Return whether a word in lower case could mean something to a reader, by its form alone."""
    if not _WORD.fullmatch(word) or fold(word) in STOP_WORDS.get(language, ()):
        return False
    if language != "english":
        return True
    # Adverbs and participles describe something else, which is what should be cited.
    return word not in _VAGUE_WORDS and not word.endswith(("ly", "ed"))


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

    names = _first(shared.names)
    words = [word for word in shared.words if word not in " ".join(names).casefold()]
    words = words[: _MAX_NAMED - len(names)]
    # One word may be shared by chance, as may any between items that are about different things.
    are_telling = len(words) > 1 and closeness >= RELATED_COSINE
    if shared.needs_words() and (names or are_telling or (words and not shared.categories)):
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
