"""The words of one segment, to look up by spelling, stem, sound or edit distance.

Edit distances are RapidFuzz's optimal string alignment, in which two swapped letters are one edit.
A sound is a word's Metaphone code, which is for English alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jellyfish import metaphone
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from suchlike_engine.arrays import Array, Rows
from suchlike_engine.compute.bits import count_bits
from suchlike_engine.compute.jit import kernel
from suchlike_engine.compute.strings import Strings, pack_strings
from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.keys import KeyIndex
from suchlike_engine.search.words import key_of, keys_of, stems_of

# Shorter words than this share their sound with too many others.
_MIN_SOUNDED_LENGTH = 4
# A head is the set of a key's first letters, this many.
_HEAD_LENGTH = 4
# A letter's bit is the low five bits of its last byte, which tell apart those of most alphabets.
_LETTER_BITS = 32
# Spellings are compared with a key this many at a time.
_BLOCK = 32


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The distinct words of a segment. The indexes point at positions in `words`."""

    words: Strings  # as they are written, in lower case
    spellings: KeyIndex  # by `keys_of`
    stems: KeyIndex
    sounds: KeyIndex
    # For each of the spellings: its letters, as a set and then the set of those that it has twice.
    bags: Array  # (spellings,) uint64
    heads: Array  # (spellings,) uint32

    @classmethod
    def of(cls, words: Sequence[str], analyser: Analyser) -> "Lexicon":
        """Index distinct words."""
        # Words with the same key are then in an order that no item's place in the catalog affects.
        numbered = [(words[at], at) for at in sorted(range(len(words)), key=words.__getitem__)]
        spellings = KeyIndex.of((key, at) for word, at in numbered for key in keys_of(word))
        stems = KeyIndex.of(
            (stem, at) for word, at in numbered for stem in stems_of(word, analyser)
        )
        sounds = ((sound_of(key_of(word), analyser), at) for word, at in numbered)
        bags, heads = _letter_sets(spellings.bytes, spellings.starts)
        return cls(
            words=pack_strings(words),
            spellings=spellings,
            stems=stems,
            sounds=KeyIndex.of(entry for entry in sounds if entry[0]),
            bags=bags,
            heads=heads,
        )

    def near(self, key: str, edits: int) -> list[str]:
        """Return the spellings that are within so many edits of a key.

        An edit takes away at most one letter and adds at most one, so bags rule out nearly all.
        """
        close = _with_like_letters(self.bags, self.heads, _as_bytes(key), edits, True)
        return _within(key, [self.spellings[at] for at in close.tolist()], edits)

    def near_starts(self, key: str) -> list[str]:
        """Return the beginnings of spellings that are one edit from a key."""
        close = _with_like_letters(self.bags, self.heads, _as_bytes(key), 1, False)
        spellings = [self.spellings[at] for at in close.tolist()]
        lengths = (len(key) - 1, len(key), len(key) + 1)
        starts = {spelling[:end] for spelling in spellings for end in lengths}
        return _within(key, list(starts), 1)

    def sounding(self, sound: str) -> list[str]:
        """Return the spellings that have this sound."""
        return [key_of(self.words[word]) for word in self.sounds.find(sound).tolist()]


def sound_of(key: str, analyser: Analyser) -> str:
    """Return a code that words which sound alike share, or "" if there is no telling."""
    is_english = analyser.language == "english" and key.isascii() and key.isalpha()
    return metaphone(key) if is_english and len(key) >= _MIN_SOUNDED_LENGTH else ""


def _within(key: str, choices: list[str], edits: int) -> list[str]:
    found = extract(key, choices, scorer=OSA.distance, score_cutoff=edits, limit=None)
    return [choice for choice, _, _ in found]


def _as_bytes(key: str) -> Array:
    return np.frombuffer(key.encode(), np.uint8)


@kernel
def _with_like_letters(bags: Array, heads: Array, key: Array, edits: int, is_whole: bool) -> Rows:
    """Return the spellings that lack at most `edits` letters of a key's bag, and of its head.

    If the key is a whole word, they also have no more than that many other letters.
    """
    key_bags, key_heads = _letter_sets(key, np.array([0, len(key)]))
    bag = key_bags[0]
    head = key_heads[0]
    most_others = edits if is_whole else 2 * _LETTER_BITS
    close = np.empty(len(bags), np.int64)
    size = 0
    for start in range(0, len(bags), _BLOCK):
        block = range(np.uint64(start), np.uint64(min(start + _BLOCK, len(bags))))
        # Nearly every block has none. This has no branch, so the processor does many words at once.
        alike = 0
        for at in block:
            alike += _are_alike(bag, bags[at], edits, most_others)
        if not alike:
            continue
        for at in block:
            has_head = count_bits(np.uint64(head & ~heads[at])) <= edits
            if has_head and _are_alike(bag, bags[at], edits, most_others):
                close[size] = at
                size += 1
    return close[:size]


@kernel
def _are_alike(bag: np.uint64, other: np.uint64, most_lacking: int, most_others: int) -> bool:
    """Return whether another bag lacks few enough of this one's letters, and has few enough more."""
    return (count_bits(bag & ~other) <= most_lacking) & (count_bits(other & ~bag) <= most_others)


@kernel
def _letter_sets(keys: Array, starts: Array) -> tuple[Array, Array]:
    """Return the bag and the head of each key, from their UTF-8 laid end to end."""
    bags = np.zeros(len(starts) - 1, np.uint64)
    heads = np.zeros(len(starts) - 1, np.uint32)
    for key in range(len(bags)):
        end = starts[key + 1]
        letters = 0
        for at in range(starts[key], end):
            if at + 1 < end and keys[at + 1] & 0xC0 == 0x80:  # the character goes on
                continue
            bit = np.uint64(1) << np.uint64(keys[at] % _LETTER_BITS)
            bags[key] |= bit | ((bags[key] & bit) << np.uint64(_LETTER_BITS))
            if letters < _HEAD_LENGTH:
                heads[key] |= np.uint32(bit)
            letters += 1
    return bags, heads
