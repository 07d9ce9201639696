import subprocess
import sys

import pytest
import yaml

from tests.harness.processes import environment
from tests.harness.service import Service
from tests.harness.shared import ROOT


def test_the_committed_document_is_current(plain):
    committed = yaml.safe_load((ROOT / "openapi.yaml").read_text("utf-8"))
    assert committed == plain.http.get("/openapi.json").json(), "run `make openapi`"


def test_every_example_works(plain):
    sent = 0
    for path, operations in plain.http.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            url = path.format(
                **{each["name"]: each["schema"].get("examples", [None])[0] for each in operation.get("parameters", [])}
            )
            content = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            for example in content.get("examples", {}).values():
                assert plain.http.request(method, url, json=example["value"]).status_code in (200, 202)
                sent += 1
    assert sent == 8


@pytest.mark.slow
def test_schemathesis_finds_no_5xx_and_no_undocumented_reply(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    # Otherwise each generated `wait` would hold its request for up to a minute.
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
    with Service(tmp_path, SAUCEPAN_API_KEYS="a:admin:k", SAUCEPAN_METRICS_KEY="k") as service:
        command = [sys.executable, "-m", "schemathesis.cli", "run", ROOT / "openapi.yaml", "--url", service.url]
        command += ["--checks", f"{checks},response_headers_conformance", "--seed", "1", "--max-examples", "15"]
        command += ["--header", "Authorization: Bearer k", "--suppress-health-check", "all"]
        run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment(), timeout=400)
        statuses = {line.get("status") for line in service.log_lines()}
    assert run.returncode == 0, run.stdout + run.stderr
    assert {200, 404, 409, 422} <= statuses
