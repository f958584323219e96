"""Tell a word that could mean something to a reader from junk, such as "entire", "ii" or "00"."""

from functools import lru_cache

import regex

from suchlike_engine.search.stop_words import STOP_WORDS
from suchlike_engine.values.folding import fold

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


@lru_cache(_CACHED_WORDS)
def is_fit_to_cite(word: str, language: str) -> bool:
    """Return whether a word in lower case could mean something to a reader, by its form alone."""
    if not _WORD.fullmatch(word) or fold(word) in STOP_WORDS.get(language, ()):
        return False
    if language != "english":
        return True
    # Adverbs and participles describe something else, which is what should be cited.
    return word not in _VAGUE_WORDS and not word.endswith(("ly", "ed"))
