"""Decide how each column of a catalog is read: as the settings say, or else as the file shows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from suchlike_engine.values.markup import is_html
from suchlike_indexer.reading.inference.conventions import day_orders, decimal_marks
from suchlike_indexer.reading.inference.ids import (
    LOOSE_ID_SHARE,
    STRICT_ID_SHARE,
    id_candidates,
    identifies,
    looks_rounded,
    matched_share,
)
from suchlike_indexer.reading.inference.profiles import ColumnProfile
from suchlike_indexer.reading.inference.reshaping import is_row_counter
from suchlike_indexer.reading.inference.roles import choose_title, infer_role, separator_of
from suchlike_indexer.reading.table import TextTable
from suchlike_indexer.reading.variants.links import VariantLinks, find_links
from suchlike_indexer.reading.variants.names import is_code, is_option, is_option_value
from suchlike_schemas.columns import Column, Role
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

# The roles that a setting of the same name gives to a list of columns.
LISTED_ROLES: tuple[Role, ...] = ("text", "tags", "number", "date", "flag", "link", "image", "code")
# A column that matches this share of the events that the best one does is as likely to be the one
# that the log means.
_NEARLY_AS_GOOD = 0.98
# Row numbers, titles and links are tried as the log's ids only if no code matches this share.
_WELL_MATCHED = 0.5


@dataclass(frozen=True)
class Layout:
    """The role of each column of a catalog, and how its rows make up items."""

    columns: list[Column]  # none has the role "id" yet, since the title may be the id too
    id: str | None
    title: str | None
    links: VariantLinks
    logged: str | None  # the column by which the log names variants, if that is not the id


def role_settings(settings: Settings) -> list[tuple[str, Role]]:
    """Return each column that the settings give a role, other than the id, with that role."""
    titled: list[tuple[str, Role]] = [(settings.title, "title")] if settings.title else []
    return titled + [(name, role) for role in LISTED_ROLES for name in getattr(settings, role)]


def plan_layout(
    table: TextTable,
    profiles: dict[str, ColumnProfile],
    settings: Settings,
    used: set[str],
    event_counts: Mapping[str, int],
    notes: list[str],
) -> Layout:
    """Give each column a role, then choose the title, the links between variants and the id.

    `used` holds the columns that --use names. `event_counts` counts the log's events by item id.
    """
    given = _given_roles(table, settings)
    id_column = table.find(settings.id, "--id") if settings.id else None
    roles = {name: given.get(name) or infer_role(profile) for name, profile in profiles.items()}
    free = [profile for name, profile in profiles.items() if name not in given]

    given_title = next((name for name, role in given.items() if role == "title"), None)
    title = given_title or choose_title(free, roles)
    titles = None
    if title:
        roles[title] = "title"
        titles = profiles[title]

    links = find_links(profiles, title, id_column)
    link_column = links.column or links.id_column
    if link_column:
        _check_not_rounded(table, profiles[link_column])
    for name, role in _variant_roles(roles, links).items():
        if name not in given:
            roles[name] = role

    id_column = id_column or links.id_column or _choose_id(table, free, roles, titles, links)
    logged = _logged_column(table, profiles, roles, titles, id_column, event_counts)
    may_change_id = not settings.id and not links
    if logged and may_change_id and not _has_variants(profiles, id_column, logged, titles):
        id_column = logged
        logged = None
    if id_column and id_column not in given and id_column != title:
        roles[id_column] = "code"

    for name in used - given.keys():
        roles[name] = _role_in_use(roles[name], settings)
    columns = _columns(table, profiles, roles, settings, notes)
    return Layout(columns, id_column, title, links, logged)


def _given_roles(table: TextTable, settings: Settings) -> dict[str, Role]:
    """Return the roles that the settings give, and refuse two for one column."""
    given: dict[str, Role] = {}
    for name, role in role_settings(settings):
        column = table.find(name, f"--{role}")
        if given.setdefault(column, role) != role:
            raise InvalidInput(
                f"{shown(column)} is given to both --{given[column]} and --{role}. Give it one role."
            )
    return given


def _check_not_rounded(table: TextTable, link: ColumnProfile) -> None:
    """Refuse links that a spreadsheet has rounded, which would fold different products into one."""
    rows = np.flatnonzero(link.cells.rows_where(map(looks_rounded, link.cells.texts)))
    if len(rows):
        raise InvalidInput(
            f"{table.name}, {table.where(rows)}: ids such as {shown(link.cells.at(rows[0]))} look rounded by a "
            f"spreadsheet, so the variants cannot be linked to their products. Export {shown(link.name)} as text."
        )


def _variant_roles(roles: dict[str, Role], links: VariantLinks) -> dict[str, Role]:
    """Return the roles that variants call for.

    Options are tags, so that a product can have sizes 38 and 40. A link between rows is a code.
    """
    is_listed = is_option if links else is_option_value
    changed: dict[str, Role] = {
        name: "tags" for name, role in roles.items() if is_listed(name) and role != "title"
    }
    if links.column:
        changed[links.column] = "code"
    return changed


def _choose_id(
    table: TextTable,
    profiles: list[ColumnProfile],
    roles: dict[str, Role],
    title: ColumnProfile | None,
    links: VariantLinks,
) -> str | None:
    """Return the leftmost column that identifies the products, the link between rows coming last."""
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
    table: TextTable,
    profiles: dict[str, ColumnProfile],
    roles: dict[str, Role],
    title: ColumnProfile | None,
    id_column: str | None,
    event_counts: Mapping[str, int],
) -> str | None:
    """Return the column that matches the log clearly better than the id does, if there is one."""
    if not event_counts:
        return None
    shares: dict[str, float] = {}  # of the events that each column matches, the likeliest first
    if id_column:
        shares[id_column] = matched_share(profiles[id_column].cells, event_counts)
        if shares[id_column] >= _NEARLY_AS_GOOD:
            return None

    counters = []
    others = []
    for profile in profiles.values():
        if is_row_counter(profile.name, profile.cells, table.named):
            counters.append(profile)
        else:
            others.append(profile)
    codes = [profile for profile in others if is_code(profile.name)]
    for profile in id_candidates(others, roles, title) + codes:
        shares[profile.name] = matched_share(profile.cells, event_counts)

    if max(shares.values(), default=0) < _WELL_MATCHED:
        unlikely = [
            profile for profile in others if roles[profile.name] in ("title", "link", "code")
        ]
        # Row numbers match small ids by chance, so they come last.
        for profile in unlikely + counters:
            if identifies(profile, title, STRICT_ID_SHARE):
                shares[profile.name] = matched_share(profile.cells, event_counts)

    best = max(shares.values(), default=0)
    for name, share in shares.items():
        if share and share >= best * _NEARLY_AS_GOOD:
            return None if name == id_column else name
    return None


def _has_variants(
    profiles: dict[str, ColumnProfile],
    id_column: str | None,
    logged: str,
    title: ColumnProfile | None,
) -> bool:
    """Return whether the log's column names something other than items, such as their variants."""
    if not identifies(profiles[logged], title, LOOSE_ID_SHARE):
        return True
    if id_column is None:
        return False
    ids = profiles[id_column]
    return ids.distinct < ids.filled and ids.distinct < profiles[logged].distinct


def _role_in_use(role: Role, settings: Settings) -> Role:
    """Return the role that lets a column named by --use be encoded."""
    if settings.encoder == "onehot" and role != "flag":
        return "tags"
    if role in ("code", "link", "image"):
        return "tags" if settings.encoder == "auto" else "text"
    return role


def _columns(
    table: TextTable,
    profiles: dict[str, ColumnProfile],
    roles: dict[str, Role],
    settings: Settings,
    notes: list[str],
) -> list[Column]:
    """Settle how each column's cells are parsed: decimal mark, order of dates, separator and HTML."""
    numbers = {name: profiles[name].cells for name, role in roles.items() if role == "number"}
    dates = {name: profiles[name].cells for name, role in roles.items() if role == "date"}
    marks = decimal_marks(table, numbers, settings.decimal, notes)
    orders = day_orders(table, dates, settings.day_first)
    columns = []
    for name, role in roles.items():
        if role == "tags":
            column = _tags_column(profiles[name])
        else:
            column = Column(name, role, decimal=marks.get(name, "."), day_first=orders.get(name))
        columns.append(replace(column, html=is_html(profiles[name].cells.texts)))
    return columns


def _tags_column(profile: ColumnProfile) -> Column:
    """Describe a column of tags: whether a cell holds several, and what separates them."""
    if profile.is_numeric and profile.hint != "list":
        return Column(profile.name, "tags")
    separator = separator_of(profile, is_tags=True)
    if profile.hint == "list" and not profile.listed and not profile.share_with(","):
        separator = separator or ","  # each cell has one tag today, but a live write may bring more
    return Column(
        profile.name, "tags", many=profile.listed or separator is not None, separator=separator
    )
