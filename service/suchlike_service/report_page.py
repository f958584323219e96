"""A report as one HTML file, drawn by the explorer's own modules."""

import hashlib
import re
from base64 import b64encode
from urllib.parse import quote

import msgspec

from suchlike_service.explorer import STATIC
from suchlike_service.report import Report

_ENTRY = "report.js"
_LIBRARIES = ("d3", "plot")
_IMPORT = re.compile(r'(?<=from ")\./([\w-]+\.js)(?=";)')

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


def page(report: Report) -> str:
    sheets = re.findall(r'href="static/(css/[\w-]+\.css)"', _read("index.html"))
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
    """The entry and all that it imports, as data: URLs. Those have no folder, so imports go by bare name."""
    modules, waiting = dict[str, str](), [_ENTRY]
    while waiting:
        if (name := waiting.pop()) not in modules:
            source = _read(f"js/{name}")
            waiting += _IMPORT.findall(source)
            modules[name] = "data:text/javascript;charset=utf-8," + quote(
                _IMPORT.sub(r"\1", source)
            )
    return modules


def _library(name: str) -> str:
    return f"/*\n{_read(f'vendor/{name}.LICENSE')}*/\n{_read(f'vendor/{name}.min.js')}"


def _read(name: str) -> str:
    return (STATIC / name).read_text("utf-8")


def _json(value: object) -> str:
    """With no "<", so that no text in it can end its element."""
    return msgspec.json.encode(value).decode().replace("<", "\\u003c")


def _hash(code: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"
