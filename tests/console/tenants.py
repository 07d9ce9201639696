"""Setting up sessions through the API, and checking what was stored."""

import httpx

from tests.harness.service import votes


class Tenant:
    """A tenant's side of the API. Its keys are `NAME-admin` and `NAME-read`."""

    def __init__(self, service, name):
        self.name, self.key, self.read_key, self.url = name, f"{name}-admin", f"{name}-read", service.url
        headers = {"Authorization": f"Bearer {self.key}"}
        self.http = httpx.Client(base_url=service.url, headers=headers, timeout=60, trust_env=False)

    def post(self, id, round, agents, /, final=False, **settings):
        body = {"round": round, "agents": agents, "final": final, "settings": settings}
        self.http.post(f"/v1/sessions/{id}/rounds", json=body).raise_for_status()

    def debate(self, id, *rounds, **settings):
        for number, answers in enumerate(rounds, 1):
            self.post(id, number, votes(*answers), **settings)

    def escalate(self, id, answers="ABC", **settings):
        self.post(id, 1, votes(*answers), final=True, **settings)

    def label(self, id, **outcome):
        self.http.put(f"/v1/sessions/{id}/outcome", json=outcome).raise_for_status()

    def put_profile(self, name, **settings):
        reply = self.http.put(f"/v1/profiles/{name}", json=settings)
        assert reply.is_success, reply.text

    def profile(self, name):
        """Return the latest version's own settings, and its number."""
        profile = self.http.get(f"/v1/profiles/{name}").raise_for_status().json()
        return {key: value for key, value in profile.items() if key not in ("name", "created_at")}

    def session(self, id):
        return self.http.get(f"/v1/sessions/{id}").raise_for_status().json()

    def gold(self, id):
        return (self.session(id)["outcome"] or {}).get("gold")
