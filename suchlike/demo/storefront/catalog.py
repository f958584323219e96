"""The shop's own record of its products, read from the export that suchlike indexes."""

import csv
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path


@dataclass
class Product:
    """A product that is on sale."""

    id: str
    title: str
    description: str
    brand: str
    department: str
    category: str
    variants: list["Variant"] = field(default_factory=list)

    @property
    def price(self) -> Decimal:
        return min(variant.price for variant in self.variants)

    @property
    def in_stock(self) -> bool:
        return any(variant.stock > 0 for variant in self.variants)


@dataclass
class Variant:
    """One colour and size of a product."""

    product: Product
    sku: str
    colour: str
    size: str
    price: Decimal
    stock: int

    @property
    def name(self) -> str:
        return f"{self.colour}, {self.size}" if self.size else self.colour


@dataclass
class CartLine:
    """Some of one variant, in a cart or an order."""

    variant: Variant
    quantity: int

    @property
    def total(self) -> Decimal:
        return self.variant.price * self.quantity


class Catalog:
    """The products that are on sale by id, and their variants by SKU."""

    def __init__(self, export: Path) -> None:
        self.products: dict[str, Product] = {}
        self.variants: dict[str, Variant] = {}
        with export.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                self._add(row)
        departments = (product.department for product in self.products.values())
        self.departments = list(dict.fromkeys(departments))

    def _add(self, row: dict[str, str]) -> None:
        """Add a variant. Only the first row of a product has what its variants share."""
        if row["status"] == "active":
            self.products[row["product_id"]] = Product(
                id=row["product_id"],
                title=row["title"],
                description=row["description"],
                brand=row["brand"],
                department=row["department"],
                category=row["category"],
            )
        if product := self.products.get(row["product_id"]):
            price = Decimal(row["price"])
            stock = int(row["stock"])
            variant = Variant(product, row["sku"], row["colour"], row["size"], price, stock)
            product.variants.append(variant)
            self.variants[variant.sku] = variant
