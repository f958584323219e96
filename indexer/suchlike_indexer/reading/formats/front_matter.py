"""Read the YAML or TOML at the top of a post."""

import re
import tomllib

import yaml

from suchlike_indexer.reading.formats.file_limits import MAX_ALIAS_EXPANSION
from suchlike_indexer.reading.formats.records import Record
from suchlike_schemas.errors import InvalidInput

_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n")
_CLOSINGS = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*$", re.MULTILINE),
}
_YAML_NULLS = ("~", "null")


def split_front_matter(text: str, name: str) -> tuple[Record, str] | None:
    """Return a post's fields and its body, or None if it has no front matter."""
    opening = _OPENING.match(text)
    if not opening:
        return None
    fence = opening[1]
    closing = _CLOSINGS[fence].search(text, opening.end())
    if not closing:
        raise InvalidInput(
            f"{name}: the front matter does not end. Close it with a line of {fence}."
        )
    # The blank lines make the parser's line numbers those of the file.
    source = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    try:
        fields = _yaml_fields(source, name) if fence == "---" else tomllib.loads(source)
    except (yaml.YAMLError, ValueError) as problem:
        cause = " ".join(str(problem).replace('in "<unicode string>",', "at").split())
        raise InvalidInput(
            f"{name}: cannot read the front matter: {cause}. Mend it there."
        ) from None
    return fields, text[closing.end() :]


def _yaml_fields(source: str, name: str) -> Record:
    """Parse YAML, and refuse it if its aliases would expand past the limit."""
    # This loader builds only strings, lists and mappings, so "007", "1.10" and "no" stay as they
    # were typed.
    fields = yaml.load(source, yaml.BaseLoader) or {}
    if not isinstance(fields, dict):
        raise InvalidInput(f"{name}: the front matter has no fields. Write each as `name: value`.")
    room = len(source) * MAX_ALIAS_EXPANSION
    pending: list[object] = [fields]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += [*value, *value.values()]
        elif isinstance(value, list):
            pending += value
        room -= 1 + len(value)  # type: ignore[arg-type]
        if room < 0:
            raise InvalidInput(
                f"{name}: YAML aliases expand the front matter to over {MAX_ALIAS_EXPANSION} times its size, "
                "which is the limit. Write the values out."
            )
    return {field: None if value in _YAML_NULLS else value for field, value in fields.items()}
