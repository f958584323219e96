"""Refuse data that a later release has written."""

from suchlike_schemas.errors import FormatTooNew


def check_format(subject: str, found: int, known: int) -> None:
    """Raise FormatTooNew if the format that was found is later than the last known one."""
    if found > known:
        raise FormatTooNew(
            f"{subject} has format {found}, and this version of suchlike reads up to {known}. "
            "Upgrade suchlike to read it."
        )
