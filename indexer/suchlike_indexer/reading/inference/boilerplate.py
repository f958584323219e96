"""Find sentences that many of a catalog's descriptions share, such as its delivery terms."""

import re
from collections import Counter

from suchlike_engine.values.cells import parse_cell
from suchlike_indexer.reading.inference.profiles import word_count
from suchlike_schemas.columns import Column

# A paragraph, a line or a list item ends a sentence, with or without a full stop. Feeds may escape
# their tags.
_BLOCK_EDGE = re.compile(
    r"(?=(?:<|&lt;)/?(?:p|div|br|li|ul|ol|h[1-6]|tr|td|table)\b)|\n\s*\n", re.IGNORECASE
)
_LINE_EDGE = re.compile(r"\n")
# The full stop of an initial, as in "J. Smith" or "U.S. Army", ends no sentence.
_SENTENCE_EDGE = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)\s+(?![a-z])|(?<=[。！？।])\s*")

# Enough descriptions to measure the share of any sentence that matters.
_SAMPLE_SIZE = 1_000
# A long text is searched at both ends, where shops and blogs put such sentences.
_END_LENGTH = 3_000
# A shorter sentence is a heading or a list item, whose words also occur inside other sentences.
_MIN_WORDS = 3
# A sentence is boilerplate once it is in this share of the different texts, and in this many of
# them. Fewer are a family of products, which the sentence rightly makes alike.
_MIN_SHARE = 0.05
_MIN_TEXTS = 10
# In a catalog too small for that, it has to be in half of the texts, and in this many.
_MIN_TEXTS_IF_SMALL = 3
# Every text is searched for each sentence, so only the commonest are kept.
_MAX_SENTENCES = 50


def boilerplate_of(column: Column, cells: list[str]) -> tuple[str, ...]:
    """Return the sentences that many of these distinct cells share, longest first."""
    sample = [cell for cell in cells[:: len(cells) // _SAMPLE_SIZE + 1] if cell]
    texts = [_sentences(column, cell) for cell in sample]
    uses = Counter(sentence for sentences in texts for sentence in sentences)
    least = max(_MIN_TEXTS_IF_SMALL, _MIN_SHARE * len(texts), min(_MIN_TEXTS, len(texts) / 2))
    common = {
        sentence
        for sentence, frequency in uses.items()
        if frequency >= least and word_count(sentence) >= _MIN_WORDS
    }
    # Where most texts have nothing else, they are put together from stock sentences, and those are
    # the content.
    if sum(sentences <= common for sentences in texts) * 2 > len(texts):
        return ()
    commonest = sorted(common, key=lambda sentence: (-uses[sentence], sentence))[:_MAX_SENTENCES]
    return tuple(sorted(commonest, key=lambda sentence: (-len(sentence), sentence)))


def _sentences(column: Column, cell: str) -> set[str]:
    """Return the distinct sentences of a cell, as they are stored."""
    if len(cell) > 2 * _END_LENGTH:
        cell = f"{cell[:_END_LENGTH]}\n\n{cell[-_END_LENGTH:]}"
    edge = _BLOCK_EDGE if column.html and "<" in cell.replace("&lt;", "<") else _LINE_EDGE
    sentences: set[str] = set()
    for block in edge.split(cell):
        text = parse_cell(column, block)
        if text:
            sentences.update(_SENTENCE_EDGE.split(str(text)))
    sentences.discard("")
    return sentences
