"""Read the manifest of any released format into today's fields."""

from collections.abc import Callable
from typing import Any

import msgspec

from suchlike_schemas.manifest import FORMAT, Manifest


def decode_manifest(content: bytes) -> Manifest:
    """Decode a manifest. Its `format` stays as it was, since its arrays are still old."""
    fields = msgspec.json.decode(content)
    for older in range(fields["format"], FORMAT):
        if older in _STEPS:
            _STEPS[older](fields)
    return msgspec.convert(fields, Manifest)


def _from_format_1(fields: dict[str, Any]) -> None:
    fields["offsets"] = fields.pop("marks")
    low, high = fields["rating_scale"]
    fields["rating_scale"] = {"low": low, "high": high}
    log = fields["sources"].get("events")
    if log:
        fields["sources"]["events"] = [log]
    # Markup was removed from every column. Prose is where it mostly is, and the next build looks at
    # the file.
    for column in fields["columns"]:
        column["html"] = column["role"] == "text"


# From a released format to the next, in place, where a field has changed.
_STEPS: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_format_1}
