"""The manual names every route, error code, setting and metric."""

import re
from pathlib import Path

from suchlike_schemas.errors import Error
from suchlike_service.settings import ServiceSettings

DOCS = Path(__file__).parents[2] / "docs"
HTTP, DEPLOYMENT = ((DOCS / name).read_text("utf-8") for name in ("http.md", "deployment.md"))


def codes(kind):
    return {code for child in kind.__subclasses__() for code in {child.code} | codes(child)}


def test_routes_and_their_keys(client):
    documented = {
        (method.lower(), path): key
        for methods, path, key in re.findall(
            r"^\| (`[A-Z`, ]+) (/\S+)` .* (\w+) \|$", HTTP, re.MULTILINE
        )
        for method in re.findall("[A-Z]+", methods)
    }
    paths = client().get("/openapi.json").json["paths"]
    least = {
        "Needs no key.": "none",
        "Takes a public or a secret key.": "public",
        "Takes a browser key or a secret key.": "browser",
        "Takes a secret key.": "secret",
    }
    assert documented == {
        (m, path.replace("{name}", "NAME")): least[paths[path][m]["description"]]
        for path in paths
        for m in paths[path]
    }


def test_error_codes():
    assert [code for code in codes(Error) - {"build_refused"} if f"`{code}`" not in HTTP] == []


def test_settings_and_metrics(server):
    metrics = re.findall(r"^# TYPE (\S+)", server.get("/metrics").body.decode(), re.MULTILINE)
    assert [
        name
        for name in (*ServiceSettings.__struct_fields__, *metrics)
        if f"`{name}`" not in DEPLOYMENT
    ] == []
