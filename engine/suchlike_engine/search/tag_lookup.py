"""Find the brands, categories and other tags that someone may be typing."""

from typing import NamedTuple

from suchlike_engine.arrays import Mask
from suchlike_engine.search.corpus import Corpus
from suchlike_engine.search.tag_index import tag_text


class FoundTag(NamedTuple):
    """A tag that allowed items have."""

    name: str  # its `tag_name`
    field: int
    items: int  # how many of them have it
    document: int  # the first of them


def find_tags(corpus: Corpus, start: str, allowed: Mask, count: int) -> list[FoundTag]:
    """Return the commonest tags in which a word starts with these letters, without spaces.

    Of the fields that have one tag, such as a type and a category, only the commonest is named.
    """
    found: dict[str, FoundTag] = {}
    for first, segment in corpus.segments:
        tags = segment.tags
        started = tags.endings.find(start, prefix=True)
        if len(started):
            for tag, field, items, document in tags.commonest(
                started, corpus.is_readable, allowed[first:], count
            ).tolist():
                name = tags.names[tag]
                found.setdefault(name, FoundTag(name, field, items, first + document))
    counted = list(found.values())
    if len(corpus.segments) > 1:
        counted = [_through_all_segments(corpus, tag, allowed) for tag in counted]
    by_text: dict[str, FoundTag] = {}
    for each in sorted(counted, key=lambda tag: (-tag.items, tag.name))[:count]:
        by_text.setdefault(tag_text(each.name), each)
    return list(by_text.values())


def _through_all_segments(corpus: Corpus, tag: FoundTag, allowed: Mask) -> FoundTag:
    items = sum(segment.tags.count(tag.name, allowed[first:]) for first, segment in corpus.segments)
    return tag._replace(items=items)
