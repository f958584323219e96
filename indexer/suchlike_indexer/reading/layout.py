"""How each column of a catalog is to be read: what the settings say, and otherwise what the file shows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from suchlike_engine.values.markup import is_html
from suchlike_indexer.reading.inference.conventions import day_orders, decimal_marks
from suchlike_indexer.reading.inference.ids import (
    id_candidates,
    identifies,
    looks_rounded,
    matched_share,
)
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.inference.reshaping import is_row_counter
from suchlike_indexer.reading.inference.roles import choose_title, infer_role, separator_of
from suchlike_indexer.reading.table import Table
from suchlike_indexer.reading.variants.links import Links, find_links
from suchlike_indexer.reading.variants.names import is_code, is_option, is_option_value
from suchlike_schemas.columns import Column, Role
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

LISTED_ROLES: tuple[Role, ...] = ("text", "tags", "number", "date", "flag", "link", "image", "code")
# A column that matches this share of the events that the best one does is as likely to be the one that the log means.
_NEARLY_AS_GOOD = 0.98


@dataclass(frozen=True)
class Layout:
    columns: list[Column]  # none has the role "id" yet, since the title may be the id too
    id: str | None
    title: str | None
    links: Links
    logged: str | None  # the column by which the log names variants, if that is not the id


def role_settings(settings: Settings) -> list[tuple[str, Role]]:
    """Each column that the settings give a role, other than the id."""
    titled: list[tuple[str, Role]] = [(settings.title, "title")] if settings.title else []
    return titled + [(name, role) for role in LISTED_ROLES for name in getattr(settings, role)]


def plan_layout(
    table: Table,
    profiles: dict[str, ColumnProfile],
    settings: Settings,
    used: set[str],
    wanted: Mapping[str, int],
    notes: list[str],
) -> Layout:
    """`wanted` counts the log's events by item id."""
    given = _given_roles(table, settings)
    id = table.find(settings.id, "--id") if settings.id else None
    roles = {name: given.get(name) or infer_role(profile) for name, profile in profiles.items()}
    free = [profile for name, profile in profiles.items() if name not in given]
    title = next((name for name, role in given.items() if role == "title"), None) or choose_title(
        free, roles
    )
    if title:
        roles[title] = "title"
    links = find_links(profiles, title, id)
    if link := links.column or links.id_column:
        _check_not_rounded(table, profiles[link])
    roles |= {
        name: role for name, role in _variant_roles(roles, links).items() if name not in given
    }
    titles = profiles[title] if title else None
    id = id or links.id_column or _choose_id(table, free, roles, titles, links)
    logged = _logged_column(table, profiles, roles, titles, id, wanted)
    if logged and not settings.id and not links and not _has_variants(profiles, id, logged, titles):
        id = logged
        logged = None
    if id and id not in given and id != title:
        roles[id] = "code"
    roles |= {name: _role_in_use(roles[name], settings) for name in used - given.keys()}
    return Layout(_columns(table, profiles, roles, settings, notes), id, title, links, logged)


def _given_roles(table: Table, settings: Settings) -> dict[str, Role]:
    given: dict[str, Role] = {}
    for name, role in role_settings(settings):
        column = table.find(name, f"--{role}")
        if given.setdefault(column, role) != role:
            raise InvalidInput(
                f"{shown(column)} is given to both --{given[column]} and --{role}. Give it one role."
            )
    return given


def _check_not_rounded(table: Table, link: ColumnProfile) -> None:
    """Rounding gives different products one id, and they would be folded into one."""
    rows = np.flatnonzero(link.cells.rows_where(map(looks_rounded, link.cells.texts)))
    if len(rows):
        raise InvalidInput(
            f"{table.name}, {table.where(rows)}: ids such as {shown(link.cells.at(rows[0]))} look rounded by a "
            f"spreadsheet, so the variants cannot be linked to their products. Export {shown(link.name)} as text."
        )


def _variant_roles(roles: dict[str, Role], links: Links) -> dict[str, Role]:
    """Options are tags, so that a product can have sizes 38 and 40. A link between rows is a code."""
    is_listed = is_option if links else is_option_value
    changed: dict[str, Role] = {
        name: "tags" for name, role in roles.items() if is_listed(name) and role != "title"
    }
    if links.column:
        changed[links.column] = "code"
    return changed


def _choose_id(
    table: Table,
    profiles: list[ColumnProfile],
    roles: dict[str, Role],
    title: ColumnProfile | None,
    links: Links,
) -> str | None:
    """The leftmost column that identifies the products."""
    profiles = [
        profile
        for profile in profiles
        if not is_row_counter(profile.name, profile.cells, table.named)
    ]
    if links.heads:
        heads = links.head_mask(len(table))
        profiles = [profile.of_rows(heads) for profile in profiles]
        title = title.of_rows(heads) if title else None
    names = [candidate.name for candidate in id_candidates(profiles, roles, title)]
    return min(names, key=lambda name: name == links.column, default=None)


def _logged_column(
    table: Table,
    profiles: dict[str, ColumnProfile],
    roles: dict[str, Role],
    title: ColumnProfile | None,
    id: str | None,
    wanted: Mapping[str, int],
) -> str | None:
    """The column that matches the log clearly better than the id does, if there is one."""
    if not wanted:
        return None
    shares = {id: matched_share(profiles[id].cells, wanted)} if id else {}
    if id and shares[id] >= _NEARLY_AS_GOOD:
        return None
    counters = [
        profile
        for profile in profiles.values()
        if is_row_counter(profile.name, profile.cells, table.named)
    ]
    others = [profile for profile in profiles.values() if profile not in counters]
    candidates = id_candidates(others, roles, title) + [
        profile for profile in others if is_code(profile.name)
    ]
    shares |= {profile.name: matched_share(profile.cells, wanted) for profile in candidates}
    if (
        max(shares.values(), default=0) < 0.5
    ):  # row numbers match small ids by chance, so they come last
        others = [
            profile for profile in others if roles[profile.name] in ("title", "link", "code")
        ] + counters
        shares |= {
            other.name: matched_share(other.cells, wanted)
            for other in others
            if identifies(other, title, 0.95)
        }
    best = max(shares.values(), default=0)
    matched = next(
        (name for name, share in shares.items() if share and share >= best * _NEARLY_AS_GOOD), None
    )
    return None if matched == id else matched


def _has_variants(
    profiles: dict[str, ColumnProfile], id: str | None, logged: str, title: ColumnProfile | None
) -> bool:
    """Whether the log's column names something else than the items, such as their variants."""
    if not identifies(profiles[logged], title, 0.5):
        return True
    return id is not None and profiles[id].distinct < min(
        profiles[id].filled, profiles[logged].distinct
    )


def _role_in_use(role: Role, settings: Settings) -> Role:
    """The role that lets a column named by --use be encoded."""
    if settings.encoder == "onehot" and role != "flag":
        return "tags"
    if role in ("code", "link", "image"):
        return "tags" if settings.encoder == "auto" else "text"
    return role


def _columns(
    table: Table,
    profiles: dict[str, ColumnProfile],
    roles: dict[str, Role],
    settings: Settings,
    notes: list[str],
) -> list[Column]:
    numbers = {name: profiles[name].cells for name, role in roles.items() if role == "number"}
    dates = {name: profiles[name].cells for name, role in roles.items() if role == "date"}
    marks = decimal_marks(table, numbers, settings.decimal, notes)
    orders = day_orders(table, dates, settings.day_first)
    columns = [
        _tags_column(profiles[name])
        if role == "tags"
        else Column(name, role, decimal=marks.get(name, "."), day_first=orders.get(name))
        for name, role in roles.items()
    ]
    return [replace(column, html=is_html(profiles[column.name].cells.texts)) for column in columns]


def _tags_column(profile: ColumnProfile) -> Column:
    if profile.numeric > 0.9 and profile.hint != "list":
        return Column(profile.name, "tags")
    separator = separator_of(profile, is_tags=True)
    if profile.hint == "list" and not profile.listed and not profile.share_with(","):
        separator = separator or ","  # each cell has one tag today, but a live write may bring more
    return Column(
        profile.name, "tags", many=profile.listed or separator is not None, separator=separator
    )
