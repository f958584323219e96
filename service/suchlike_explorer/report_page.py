"""Render a report as one HTML file, drawn by the explorer's own modules."""

import hashlib
import re
from base64 import b64encode
from urllib.parse import quote

import msgspec

from suchlike_explorer import STATIC
from suchlike_explorer.report import Report

# The module that draws a report.
_ENTRY = "report.js"
_LIBRARIES = ("d3", "plot")
# The file name in `import … from "./name.js";`.
_IMPORT = re.compile(r'(?<=from ")\./([\w-]+\.js)(?=";)')
_STYLE_SHEET = re.compile(r'href="static/(css/[\w-]+\.css)"')

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>suchlike report</title>
<link rel="icon" href="data:image/svg+xml,{icon}">
<style>{style}</style>
<main class="report"><noscript>This report needs JavaScript, but no network.</noscript></main>
<script type="application/json" id="report">{data}</script>
{scripts}
</html>
"""


def render_page(report: Report) -> str:
    """Return a page that holds all its data, styles and code, and is allowed to load nothing."""
    sheets = _STYLE_SHEET.findall(_read("index.html"))
    style = "".join(map(_read, sheets))
    scripts = [
        ("importmap", _json({"imports": _modules()})),
        *(("text/javascript", _library(name)) for name in _LIBRARIES),
        ("module", f'import "{_ENTRY}";'),
    ]
    allowed = " ".join(_hash(code) for _, code in scripts)
    return _PAGE.format(
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src data: {allowed}",
        icon=quote(_read("icon.svg")),
        style=style,
        data=_json(report),
        scripts="\n".join(f'<script type="{kind}">{code}</script>' for kind, code in scripts),
    )


def _modules() -> dict[str, str]:
    """Return the entry and all that it imports, as data: URLs by name.

    A data: URL has no folder, so the imports are rewritten to bare names.
    """
    modules: dict[str, str] = {}
    waiting = [_ENTRY]
    while waiting:
        name = waiting.pop()
        if name in modules:
            continue
        source = _read(f"js/{name}")
        waiting += _IMPORT.findall(source)
        modules[name] = "data:text/javascript;charset=utf-8," + quote(_IMPORT.sub(r"\1", source))
    return modules


def _library(name: str) -> str:
    """Return a vendored library's code, under its licence."""
    return f"/*\n{_read(f'vendor/{name}.LICENSE')}*/\n{_read(f'vendor/{name}.min.js')}"


def _read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


def _json(value: object) -> str:
    """Return JSON with no "<", so that no text in it can end its element."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _hash(code: str) -> str:
    """Return the Content-Security-Policy source that allows exactly this inline code."""
    digest = b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return f"'sha256-{digest}'"
