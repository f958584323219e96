"""The document describes the server, and no request drawn from it or against it gets a 500."""

import subprocess
import sys

from serving import serving

KEY = "secret-0123456789abcdefghij"


def test_the_document_has_every_route_and_is_valid(client):
    import schemathesis

    app = client()
    document = app.get("/openapi.json").json
    schemathesis.openapi.from_dict(document).validate()
    rules = {rule.rule.replace("<name>", "{name}") for rule in app.application.url_map.iter_rules()}
    served = rules - {"/", "/static/<path:name>"}
    assert set(document["paths"]) == served
    k = next(p for p in document["paths"]["/v1/similar"]["get"]["parameters"] if p["name"] == "k")
    assert k["schema"] == {"type": "integer", "minimum": 1, "maximum": 1000}


def test_schemathesis(folder, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases fuzzing --max-examples 20 --seed 1 --suppress-health-check all --no-color"
    with serving(folder, "--access-log", workers=1, env={"SUCHLIKE_SECRET_KEYS": KEY}) as server:
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{server.url}/openapi.json",
            *options.split(),
        ]
        done = subprocess.run(
            [*command, "-H", f"Authorization: Bearer {KEY}"],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert server.log.count('"message":"request"') > 200
