"""Link each item with the items that it names, such as the series that it is a prequel to."""

import re
from collections import Counter, defaultdict

import numpy as np
from scipy.sparse import coo_array

from suchlike_engine.catalog.items import Catalog
from suchlike_engine.compute.sparse import Csr
from suchlike_engine.content.config import cell_text
from suchlike_engine.search.titles import title_key
from suchlike_engine.similar.works import main_title, named_phrases, short_title

# What the two items gain. It takes an item with little else in common to the top of a list.
_GAIN = 0.3
# A title of one word, beside its article, is often quoted for other reasons, so it gains less.
_ONE_WORD_GAIN = 0.1
# A phrase that is the title of more items than this names none of them.
_MAX_NAMESAKES = 3
# A title that more items than this seem to name is an everyday phrase.
_MAX_MENTIONS = 12

_ARTICLE = re.compile(r"^(?:The|An?) ")


def work_links(catalog: Catalog, people: Csr) -> Csr:
    """Return what each pair of items gains if one names the other.

    A title counts where it is quoted or follows words such as "sequel to". Between items that share
    one of the `people`, a title of several words counts wherever it stands.
    """
    columns = [column for column in catalog.columns.values() if column.encoded]
    texts = [column for column in columns if column.role == "text"]
    if not texts or not any(column.role == "title" for column in columns):
        return Csr.empty()
    titles = _TitleFinder(catalog)
    pairs: set[tuple[int, int]] = set()  # the item that names, and the one that is named
    for row in range(catalog.size):
        item = catalog.item(row)
        own_title = catalog.name(row)
        text = "\n".join(cell_text(column, item[column.name]) for column in texts)
        named = titles.named_in(text)
        if len(people.values):
            colleagues = people.columns[people.starts[row] : people.starts[row + 1]].tolist()
            whole = f"{own_title}\n{text}"
            named += [other for other in colleagues if _has_title(whole, titles.short[other])]
        if not named:
            continue
        # An item that quotes its own title does not mean a namesake.
        own_key = title_key(titles.short[row])
        pairs.update((row, other) for other in named if title_key(titles.short[other]) != own_key)
    return _matrix(pairs, titles.short)


class _TitleFinder:
    """Finds items by the title that a text cites."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.short = [short_title(catalog.name(row)) for row in range(catalog.size)]
        # A text may leave out a subtitle, and call "El Camino: A Breaking Bad Movie" "El Camino".
        self._by_main_title: dict[str, list[int]] = defaultdict(list)
        for row, title in enumerate(self.short):
            if ": " in title:
                self._by_main_title[title_key(main_title(title))].append(row)

    def named_in(self, text: str) -> list[int]:
        """Return the rows of the items that a text marks as works."""
        named = []
        for phrases in named_phrases(text):
            rows = next(filter(None, map(self._titled, phrases)), [])
            if len(rows) <= _MAX_NAMESAKES:
                named += rows
        return named

    def _titled(self, phrase: str) -> list[int]:
        rows: list[int] = self._catalog.titled(phrase).tolist()
        return rows or self._by_main_title.get(title_key(phrase), [])


def _has_title(text: str, title: str) -> bool:
    """Return whether a text has a title of several words, with the same capitals."""
    if title not in text or not _has_several_words(title):
        return False
    return bool(re.search(rf"(?<!\w){re.escape(title)}(?!\w)", text))


def _has_several_words(title: str) -> bool:
    return " " in _ARTICLE.sub("", title)


def _matrix(pairs: set[tuple[int, int]], titles: list[str]) -> Csr:
    """Return the links of these pairs, both ways round."""
    mentions = Counter(named for _, named in pairs)
    kept = [pair for pair in pairs if mentions[pair[1]] <= _MAX_MENTIONS]
    if not kept:
        return Csr.empty()
    gains = [
        _GAIN if _has_several_words(main_title(titles[named])) else _ONE_WORD_GAIN
        for _, named in kept
    ]
    one_way = coo_array((gains, tuple(np.array(kept).T)), shape=(len(titles), len(titles))).tocsr()
    both_ways = one_way.maximum(one_way.T)
    both_ways.sort_indices()
    return Csr.of(both_ways)
