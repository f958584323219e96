"""The owner's groups of words and phrases that mean the same."""

from collections.abc import Sequence

from suchlike_engine.search.analyser import Analyser
from suchlike_engine.search.words import key_of, split_words

Groups = tuple[tuple[str, ...], ...]
Phrase = tuple[str, ...]


class Synonyms:
    """Looks up a phrase's synonyms, whatever its case, accents and inflection."""

    def __init__(self, groups: Groups, analyser: Analyser) -> None:
        self.groups = groups
        self._analyser = analyser
        # By a member's stems, the groups that it is in.
        self._groups_of: dict[Phrase, list[list[Phrase]]] = {}
        self._openings: set[Phrase] = set()
        for group in groups:
            members = [words for words in map(tuple, map(split_words, group)) if words]
            for stems in map(self._stems, members):
                self._groups_of.setdefault(stems, []).append(members)
                self._openings.update(stems[:end] for end in range(1, len(stems) + 1))

    def found_in(self, terms: Sequence[Phrase]) -> list[tuple[int, int, Phrase]]:
        """Return each synonym of a stretch of terms, after where that stretch starts and ends."""
        if not self.groups:
            return []
        found = []
        for start in range(len(terms)):
            stems: Phrase = ()
            for end in range(start + 1, len(terms) + 1):
                stems += self._stems(terms[end - 1])
                if stems not in self._openings:
                    break
                groups = self._groups_of.get(stems, ())
                members = dict.fromkeys(member for group in groups for member in group)
                found += [(start, end, other) for other in members if self._stems(other) != stems]
        return found

    def _stems(self, words: Phrase) -> Phrase:
        return tuple(self._analyser.stem(key_of(word)) for word in words)
