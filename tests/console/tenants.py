"""Setting up sessions through the API, and checking what was stored."""

import httpx

from tests.harness.service import votes


class Tenant:
    """A tenant's side of the API. Its keys are `NAME-admin` and `NAME-read`."""

    def __init__(self, service, name):
        self.name, self.key, self.read_key, self.url = name, f"{name}-admin", f"{name}-read", service.url
        headers = {"Authorization": f"Bearer {self.key}"}
        self.http = httpx.Client(base_url=service.url, headers=headers, timeout=60, trust_env=False)

    def post(self, id, round, agents, final=False, **settings):
        body = {"round": round, "agents": agents, "final": final, "settings": settings}
        self.http.post(f"/v1/sessions/{id}/rounds", json=body).raise_for_status()

    def debate(self, id, *rounds, **settings):
        for number, answers in enumerate(rounds, 1):
            self.post(id, number, votes(*answers), **settings)

    def escalate(self, id, answers="ABC", **settings):
        self.post(id, 1, votes(*answers), final=True, **settings)

    def label(self, id, **outcome):
        self.http.put(f"/v1/sessions/{id}/outcome", json=outcome).raise_for_status()

    def session(self, id):
        return self.http.get(f"/v1/sessions/{id}").raise_for_status().json()

    def gold(self, id):
        return (self.session(id)["outcome"] or {}).get("gold")
