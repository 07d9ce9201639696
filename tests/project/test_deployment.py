import gzip
import itertools
import json
import re
import subprocess
import time

import httpx
import pytest
import yaml

from saucepan import Client
from saucepan.client.replay import Recording, post_debate, post_outcome
from tests.harness.processes import Process, free_port
from tests.harness.profiles import calibrated
from tests.harness.receiver import Receiver
from tests.harness.service import Service, new_id, votes
from tests.harness.shared import ROOT, program

ALERTS = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/dashboard.json").read_text())["panels"]


def output(name, *arguments):
    run = subprocess.run([program(name), *arguments], capture_output=True, text=True, cwd=ROOT)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


@pytest.mark.slow
def test_the_alerts_fire_for_faults_and_not_for_noise():
    assert "SUCCESS" in output("promtool", "test", "rules", "deploy/alerts.test.yml")


def test_every_alert_has_its_instructions():
    page = (ROOT / "docs/operations.md").read_text("utf-8")
    assert [rule["alert"] for rule in ALERTS if rule["alert"] not in page] == []


def test_the_compose_file_is_valid_and_publishes_on_loopback_only():
    services = yaml.safe_load(output("docker-compose", "-f", "docker/compose.yaml", "config"))["services"].values()
    assert {port["host_ip"] for each in services for port in each.get("ports", ())} == {"127.0.0.1"}
    mounted = [volume["source"] for each in services for volume in each.get("volumes", ()) if volume["type"] == "bind"]
    assert mounted and all((ROOT / source).is_file() for source in mounted)


def test_grafana_has_no_account_with_a_known_password():
    grafana = yaml.safe_load(output("docker-compose", "-f", "docker/compose.yaml", "config"))["services"]["grafana"]
    assert grafana["environment"]["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"


def test_the_images_default_database_is_on_a_volume():
    last = dict(re.findall(r"^([A-Z]+) (.*)", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE))
    assert last.get("VOLUME") == last["WORKDIR"]


def test_the_manifests_build_and_select_their_pods():
    built = {each["kind"]: each for each in yaml.safe_load_all(output("kustomize", "build", "deploy/kubernetes"))}
    labels = built["Deployment"]["spec"]["template"]["metadata"]["labels"]
    assert (
        built["Service"]["spec"]["selector"]
        == built["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"]
        == labels
    )
    assert built["Deployment"]["spec"]["selector"]["matchLabels"] == labels and "HorizontalPodAutoscaler" in built


@pytest.mark.slow
def test_every_query_returns_data_from_a_real_prometheus(tmp_path):
    drawn = [target["expr"] for panel in PANELS for target in panel["targets"]]
    queries = [each.replace("$__rate_interval", "1m").replace("$profile", ".*") for each in drawn]
    # An alert is silent while all is well, so its measure is asked for without the threshold.
    queries += [re.fullmatch(r"(.*) [<>] [\d.]+\s*", rule["expr"], re.DOTALL)[1] for rule in ALERTS]
    queries = [each.replace("[1d:1m]", "[1m:1s]").replace("offset 1m", "offset 1s") for each in queries]
    recorded = itertools.cycle(gzip.decompress((ROOT / "examples/debates.jsonl.gz").read_bytes()).splitlines())
    api = f"http://127.0.0.1:{(port := free_port())}"

    def has_data(query):
        series = httpx.get(f"{api}/api/v1/query", params={"query": query}).json()["data"]["result"]
        return any(each["value"][1] != "NaN" for each in series)

    receiver = Receiver()
    variables = {"SAUCEPAN_METRICS_KEY": "m", "SAUCEPAN_WEBHOOKS": json.dumps([receiver.entry("/hook")])}
    with receiver, Service(tmp_path, None, "--workers", 2, **variables) as service, Client(service.url) as client:
        config = yaml.safe_load((ROOT / "docker/prometheus.yml").read_text())
        config |= {"global": {"scrape_interval": "500ms"}, "rule_files": [str(ROOT / "deploy/alerts.yml")]}
        target = {"static_configs": [{"targets": [f"127.0.0.1:{service.port}"]}], "authorization": {"credentials": "m"}}
        config["scrape_configs"][0] |= target
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
        command.append(f"--web.listen-address=127.0.0.1:{port}")
        client.put_profile("certified", calibrated() | {"audit_rate": 1})

        with Process(command, tmp_path / "log", lambda: httpx.get(f"{api}/-/ready").is_success, cwd=tmp_path):
            deadline = time.monotonic() + 60
            while queries and time.monotonic() < deadline:
                post_debate(client, recording := Recording.of(next(recorded), new_id()))
                post_outcome(client, recording)
                for gold, agents in (("A", votes(*"AAA")), ("B", votes(*"AAA")), ("A", [{"answer": "A"}] * 3)):
                    (session := client.session(profile="certified")).add_round(agents)
                    session.set_outcome(gold)
                priced = {"answer": "A", "input_tokens": 100, "output_tokens": 5, "cost": 0.01}
                client.session().add_round([priced] * 3)
                time.sleep(0.3)
                queries = [query for query in queries if not has_data(query)]
    assert queries == []
