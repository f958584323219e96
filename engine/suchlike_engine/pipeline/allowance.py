"""What a public request may use up, of the work that depends on the catalog.

`public_work` prices the rest beforehand. No price could know how long an item's fields are, or how
often a word occurs.
"""

from suchlike_schemas import limits
from suchlike_schemas.errors import OverLimit


class Allowance:
    """One request's. The queries of a batch share it."""

    def __init__(self, queries: int) -> None:
        self.max_bytes = limits.PUBLIC_ANSWER_BYTES // max(1, queries)  # of each query's fields
        self._places_left: float = limits.PUBLIC_WORD_PLACES

    def spend_places(self, places: float) -> None:
        """Count the places of words that a search reads, and refuse it past the limit."""
        self._places_left -= places
        if self._places_left < 0:
            raise OverLimit(
                f"The words of this request occur over {limits.PUBLIC_WORD_PLACES:,} times in the catalog, which is "
                "the limit with a public key. Search for fewer words at once, or use a secret key."
            )
