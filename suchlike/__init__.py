"""Similar items, recommendations and search from a catalog file, each result with its reason."""

from suchlike.api import Index, build, open, rebuild
from suchlike.hits import Hits
from suchlike_schemas.errors import (
    BuildRefused,
    DamagedIndex,
    Error,
    FormatTooNew,
    FormatTooOld,
    InvalidFilter,
    InvalidInput,
    InvalidRequest,
    ModelUnavailable,
    NotAnIndex,
    OverLimit,
    StoreUnavailable,
    UnknownField,
    UnknownItem,
    UnknownScenario,
)
from suchlike_schemas.results import Hit, Why

__all__ = [
    "BuildRefused",
    "DamagedIndex",
    "Error",
    "FormatTooNew",
    "FormatTooOld",
    "Hit",
    "Hits",
    "Index",
    "InvalidFilter",
    "InvalidInput",
    "InvalidRequest",
    "ModelUnavailable",
    "NotAnIndex",
    "OverLimit",
    "StoreUnavailable",
    "UnknownField",
    "UnknownItem",
    "UnknownScenario",
    "Why",
    "build",
    "open",
    "rebuild",
]
