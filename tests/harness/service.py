"""`saucepan serve` as a real process on loopback."""

import json
import socket
import uuid

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.processes import SAUCEPAN, Process, environment, free_port, wait_for


def votes(*answers, entropy=0.3):
    return [{"answer": answer, "entropy": entropy} for answer in answers]


def new_id():
    return uuid.uuid4().hex


class Service(Process):
    def __init__(self, folder, store=None, *flags, wrapper=(), **variables):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        store = store or f"sqlite:///{folder}/{self.port}.db"
        command = [*wrapper, *SAUCEPAN, "serve", "--port", self.port, "--store", store, *flags]
        env = environment(TMPDIR=folder, **variables)
        super().__init__(command, folder / f"{self.port}.log", lambda: self.http.get("/healthz").is_success, env)

    def stop(self):
        self.http.close()
        super().stop()

    def wait_until_gone(self):
        """Workers follow a killed supervisor a moment later."""

        def refused():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) != 0

        wait_for(refused, "the port to close")

    def post(self, id, round, agents, headers=None, **fields):
        body = {"round": round, "agents": agents, **fields}
        return self.http.post(f"/v1/sessions/{id}/rounds", json=body, headers=headers)

    def post_bytes(self, id, body, **headers):
        headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
        return self.http.post(f"/v1/sessions/{id}/rounds", content=body, headers=headers)

    def debate(self, *rounds, id=None, **settings):
        """Post rounds such as "AAB", and return the session's id."""
        id = id or new_id()
        for number, answers in enumerate(rounds, 1):
            self.post(id, number, votes(*answers), settings=settings).raise_for_status()
        return id

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def log_lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]
