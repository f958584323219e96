"""Other words for one thing, which any catalog may use: numbers in letters, and countries."""

from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.places import Places, fields_of

_ENGLISH_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty
"""
# A numeral of one letter is more often a word, an initial or a size.
ROMAN_NUMERALS = {"2": "ii", "3": "iii", "4": "iv", "6": "vi", "7": "vii", "8": "viii", "9": "ix"}

# People type an adjective, where a catalog has a column of countries.
_ENGLISH_COUNTRIES = """
    american united states, american usa, argentine argentina, argentinian argentina,
    australian australia, austrian austria, belgian belgium, brazilian brazil,
    british united kingdom, british uk, canadian canada, chilean chile, chinese china,
    colombian colombia, cuban cuba, czech czechia, danish denmark, dutch netherlands,
    egyptian egypt, ethiopian ethiopia, filipino philippines, finnish finland, french france,
    german germany, greek greece, hungarian hungary, icelandic iceland, indian india,
    indonesian indonesia, iranian iran, irish ireland, israeli israel, italian italy,
    japanese japan, kenyan kenya, korean korea, lebanese lebanon, malaysian malaysia,
    mexican mexico, moroccan morocco, nigerian nigeria, norwegian norway, pakistani pakistan,
    peruvian peru, polish poland, portuguese portugal, romanian romania, russian russia,
    scottish scotland, spanish spain, swedish sweden, swiss switzerland, taiwanese taiwan,
    thai thailand, turkish turkey, ukrainian ukraine, vietnamese vietnam, welsh wales
"""


def _other_forms(groups: list[list[str]]) -> dict[str, list[str]]:
    """Return each member of a group with the rest of that group."""
    return {word: [other for other in group if other != word] for group in groups for word in group}


def _english_number_forms() -> list[list[str]]:
    groups = [[str(number), name] for number, name in enumerate(_ENGLISH_NUMBERS.split())]
    for digit, numeral in ROMAN_NUMERALS.items():
        groups[int(digit)].append(numeral)
    return groups


def _countries_by_adjective() -> dict[str, list[tuple[str, ...]]]:
    countries: dict[str, list[tuple[str, ...]]] = {}
    for adjective, *country in map(str.split, _ENGLISH_COUNTRIES.split(",")):
        countries.setdefault(adjective, []).append(tuple(country))
    return countries


_NUMBERS_IN_ANY_LANGUAGE = _other_forms([list(pair) for pair in ROMAN_NUMERALS.items()])
_NUMBERS_IN_ENGLISH = _other_forms(_english_number_forms())
_COUNTRIES = _countries_by_adjective()
# No other word has an equivalent in any language.
WITH_EQUIVALENTS = frozenset([*_NUMBERS_IN_ENGLISH, *_COUNTRIES])


def other_numerals(corpus: Corpus, word: str) -> list[tuple[str, Places]]:
    """Return the other ways to write a number, each with its places in titles."""
    is_english = corpus.analyser.language == "english"
    forms = (_NUMBERS_IN_ENGLISH if is_english else _NUMBERS_IN_ANY_LANGUAGE).get(word, ())
    return [(form, corpus.spelled(form, "title")) for form in forms]


def countries(corpus: Corpus, adjective: str) -> list[tuple[tuple[str, ...], Places]]:
    """Return the names of an adjective's country, each with its places in tags.

    Elsewhere they are mostly chance words, as in "roast turkey".
    """
    names = _COUNTRIES.get(adjective, ()) if corpus.analyser.language == "english" else ()
    found = []
    for name in names:
        places = corpus.quoted(name)
        found.append((name, places[corpus.is_tags[fields_of(places)]]))
    return found
