"""Read "bottle without straw" as a search for bottles, in which a straw counts against an item.

Taken as any other word, "straw" would bring first just what the shopper does not want.
"""

from typing import NamedTuple

import numpy as np

from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.places import FIRST, Places
from suchlike_engine.search.terms import FoundTerm

# By language: its word for "without", then the other ways to say that an item has no X.
_WORDINGS = {
    "english": ("without", "no {}", "non {}", "{} free", "{}less"),
    "french": ("sans",),
    "german": ("ohne", "{}frei", "{}los"),
    "spanish": ("sin",),
    "italian": ("senza",),
    "portuguese": ("sem",),
    "dutch": ("zonder", "{}vrij"),
    "russian": ("без",),
}
# A longer query is a sentence, in which what follows "without" is part of the subject.
_MAX_TERMS = 10
_MAX_UNWANTED_TERMS = 3


class Unwanted(NamedTuple):
    """Where items speak of the thing that is not wanted."""

    denied: Places  # they say that they lack it
    in_title: Places
    anywhere: Places


def split_unwanted(
    corpus: Corpus, terms: list[FoundTerm]
) -> tuple[list[FoundTerm], Unwanted | None]:
    """Return the terms without any "without X", and the places of that X."""
    without, *others = _WORDINGS.get(corpus.analyser.language, ("",))
    texts = [each.text for each in terms]
    if len(terms) > _MAX_TERMS or without not in texts[1:-1]:
        return terms, None
    start = texts.index(without, 1)
    first = start + 2 if terms[start + 1].is_stop_word else start + 1  # past an article
    end = first
    while end < min(len(terms), first + _MAX_UNWANTED_TERMS) and not terms[end].is_stop_word:
        end += 1

    has_subject = not all(each.is_stop_word for each in terms[:start])
    in_titles = corpus.phrase(texts[: start + 1], "title")
    is_title = bool((in_titles & FIRST).any())  # "Rebel Without a Cause"
    if end == first or terms[start].term.is_fixed or is_title or not has_subject:
        return terms, None

    words = [word for each in terms[first:end] for word in each.term.words]
    denials = [texts[start : first + 1]]
    for word in words:
        for form in dict.fromkeys([word, corpus.analyser.stem(word)]):
            denials += [wording.format(form).split() for wording in (f"{without} {{}}", *others)]
    denied = np.concatenate([corpus.phrase(denial) for denial in denials])
    unwanted = Unwanted(denied, corpus.phrase(words, "title"), corpus.phrase(words))
    return terms[:start] + terms[end:], unwanted
