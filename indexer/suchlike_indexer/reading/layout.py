"""How each column of a catalog is to be read: what the settings say, and otherwise what the file shows."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from suchlike_engine.values.markup import is_html
from suchlike_indexer.reading.conventions import day_orders, decimal_marks
from suchlike_indexer.reading.ids import id_candidates, identifies, matched_share
from suchlike_indexer.reading.profiles import Profile
from suchlike_indexer.reading.reshaping import is_row_counter
from suchlike_indexer.reading.roles import choose_title, infer_role, separator_of
from suchlike_indexer.reading.table import Table
from suchlike_schemas.columns import Column, Role
from suchlike_schemas.errors import InvalidInput, shown
from suchlike_schemas.settings import Settings

LISTED_ROLES: tuple[Role, ...] = ("text", "tags", "number", "date", "flag", "link", "image", "code")


@dataclass(frozen=True)
class Layout:
    columns: list[Column]  # none has the role "id" yet, since the title may be the id too
    id: str | None
    title: str | None


def role_settings(settings: Settings) -> list[tuple[str, Role]]:
    """Each column that the settings give a role, other than the id."""
    titled: list[tuple[str, Role]] = [(settings.title, "title")] if settings.title else []
    return titled + [(name, role) for role in LISTED_ROLES for name in getattr(settings, role)]


def plan_layout(
    table: Table,
    profiles: dict[str, Profile],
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
    title = next((name for name, role in given.items() if role == "title"), None) or choose_title(free, roles)
    if title:
        roles[title] = "title"
    id = id or _choose_id(table, free, roles, profiles[title] if title else None, wanted)
    if id and id not in given and id != title:
        roles[id] = "code"
    roles |= {name: _role_in_use(roles[name], settings) for name in used - given.keys()}
    return Layout(_columns(table, profiles, roles, settings, notes), id, title)


def _given_roles(table: Table, settings: Settings) -> dict[str, Role]:
    given: dict[str, Role] = {}
    for name, role in role_settings(settings):
        column = table.find(name, f"--{role}")
        if given.setdefault(column, role) != role:
            raise InvalidInput(f"{shown(column)} is given to both --{given[column]} and --{role}. Give it one role.")
    return given


def _choose_id(
    table: Table, profiles: list[Profile], roles: dict[str, Role], title: Profile | None, wanted: Mapping[str, int]
) -> str | None:
    """The column that the log matches, else the leftmost."""
    counters = [profile for profile in profiles if is_row_counter(profile.name, profile.cells, table.named)]
    candidates = id_candidates([profile for profile in profiles if profile not in counters], roles, title)
    leftmost = candidates[0].name if candidates else None
    if not wanted:
        return leftmost
    shares = {profile: matched_share(profile.cells, wanted) for profile in candidates}
    if max(shares.values(), default=0) < 0.5:  # row numbers match small ids by chance, so they come last
        others = [profile for profile in profiles if roles[profile.name] in ("title", "link", "code")] + counters
        shares |= {other: matched_share(other.cells, wanted) for other in others if identifies(other, title, 0.95)}
    best = max(shares.values(), default=0)
    matched = next((profile for profile, share in shares.items() if share and share >= best * 0.98), None)
    return leftmost if not matched or (candidates and _has_variants(candidates[0], matched, title)) else matched.name


def _has_variants(product: Profile, variant: Profile, title: Profile | None) -> bool:
    """Whether the log names variants whose rows have no title of their own, as with a Shopify SKU."""
    untitled = title is not None and (variant.cells.filled & ~title.cells.filled).any()
    return bool(untitled and product.distinct < variant.distinct)


def _role_in_use(role: Role, settings: Settings) -> Role:
    """The role that lets a column named by --use be encoded."""
    if settings.encoder == "onehot" and role != "flag":
        return "tags"
    if role in ("code", "link", "image"):
        return "tags" if settings.encoder == "auto" else "text"
    return role


def _columns(
    table: Table, profiles: dict[str, Profile], roles: dict[str, Role], settings: Settings, notes: list[str]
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
    return [replace(column, html=is_html(profiles[column.name].sample)) for column in columns]


def _tags_column(profile: Profile) -> Column:
    if profile.numeric > 0.9 and profile.hint != "list":
        return Column(profile.name, "tags")
    separator = separator_of(profile, is_tags=True)
    if profile.hint == "list" and not profile.listed and not profile.share_with(","):
        separator = separator or ","  # each cell has one tag today, but a live write may bring more
    return Column(profile.name, "tags", many=profile.listed or separator is not None, separator=separator)
