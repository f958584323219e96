"""The state of the search page, which is all in its address."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from suchlike.demo.storefront.catalog import Product

PAGE_SIZE = 12
# The fields whose values are listed beside the results, and their headings.
FACETS = {"department": "Department", "category": "Category", "brand": "Brand"}
# The fields that narrow a search. The search box suggests values of any of these.
_FILTERS = [*FACETS, "tags", "colour", "size"]
# suchlike's `sort` for each order, and its label.
SORTS = {"": "Best match", "price": "Lowest price", "-price": "Highest price"}


@dataclass(frozen=True)
class Search:
    """What a shopper has typed and chosen."""

    q: str
    chosen: dict[str, str]  # a value for some of the _FILTERS
    max_price: int | None
    sort: str
    page: int  # the first is 1

    @classmethod
    def from_address(cls, parameters: Mapping[str, str]) -> "Search":
        """Read a search, and pass over whatever makes no sense."""
        sort = parameters.get("sort", "")
        return cls(
            q=parameters.get("q", "").strip(),
            chosen={field: parameters[field] for field in _FILTERS if parameters.get(field)},
            max_price=_whole_number(parameters.get("max_price", "")),
            sort=sort if sort in SORTS else "",
            page=_whole_number(parameters.get("page", "")) or 1,
        )

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE

    @property
    def filter(self) -> str:
        """The shopper's choices in suchlike's filter language."""
        tests = [f"{field} = {_quoted(value)}" for field, value in self.chosen.items()]
        if self.max_price:
            tests.append(f"price <= {self.max_price}")
        return " AND ".join(tests)

    def address(self, **changes: str | int) -> str:
        """Return the address of this search with some changes, at its first page by default."""
        parameters = {"q": self.q, **self.chosen, "max_price": self.max_price, "sort": self.sort}
        kept = {name: value for name, value in (parameters | changes).items() if value}
        return f"/search?{urlencode(kept)}"

    def plain_matches(self, products: Iterable[Product]) -> list[Product]:
        """Return what the shop's own search finds, to show while suchlike is down."""
        words = self.q.casefold().split()
        facets = {field: value for field, value in self.chosen.items() if field in FACETS}
        return [
            product
            for product in products
            if all(word in f"{product.title} {product.brand}".casefold() for word in words)
            and all(getattr(product, field) == value for field, value in facets.items())
            and (not self.max_price or product.price <= self.max_price)
        ]


def _quoted(value: str) -> str:
    """Quote a shopper's text, so that it cannot change the filter that it is put in."""
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _whole_number(text: str) -> int | None:
    try:
        return max(int(text), 0)
    except ValueError:
        return None
