"""Generated traffic for a profile with a promise, sent over HTTP. It says nothing about quality."""

from tests.harness.processes import wait_for
from tests.harness.service import new_id, votes

PROMISE = {"target_error": 0.1, "audit_rate": 1, "max_rounds": 1}


class Traffic:
    """Sessions of one profile. A unanimous team is right unless told otherwise, and a split one half of the time."""

    def __init__(self, service, profile=None, **fields):
        self.http, self.service, self.profile = service.http, service, profile or new_id()
        self.sent = 0
        self.put(**fields)

    @classmethod
    def of_stored(cls, service, profile):
        """Return the traffic of a profile that the service has already."""
        traffic = cls.__new__(cls)
        traffic.http, traffic.service, traffic.profile, traffic.sent = service.http, service, profile, 0
        return traffic

    def put(self, **fields):
        return self.http.put(f"/v1/profiles/{self.profile}", json=PROMISE | fields).raise_for_status().json()

    def patch(self, **fields):
        return self.http.patch(f"/v1/profiles/{self.profile}", json=fields).raise_for_status().json()

    def stored(self, **query):
        return self.http.get(f"/v1/profiles/{self.profile}", params=query).raise_for_status().json()

    def promise(self):
        return self.http.get(f"/v1/profiles/{self.profile}/promise").raise_for_status().json()

    def wait(self, seconds=60, **expected):
        def reached():
            return (promise := self.promise()).items() >= expected.items() and promise

        try:
            return wait_for(reached, expected, seconds)
        except TimeoutError as error:
            raise AssertionError(f"{error}: {self.promise()}") from None

    def post(self, answers="AAA", model="m", id=None, final=False, **settings):
        """Post a session's one round, and return its verdict."""
        self.sent += 1
        agents = [agent | {"model": model} for agent in votes(*answers)]
        settings = {"profile": self.profile, **settings}
        return self.service.post(id or new_id(), 1, agents, settings=settings, final=final).raise_for_status().json()

    def label(self, verdict, gold="A", **fields):
        path = f"/v1/sessions/{verdict['session']}/outcome"
        return self.http.put(path, json={"gold": gold, **fields}).raise_for_status().json()

    def labelled(self, count, **fields):
        """Post and label `count` sessions, of which a fifth are split."""
        verdicts = [self.post("AAB" if n % 5 == 4 else "AAA", **fields) for n in range(count)]
        for n, verdict in enumerate(verdicts):
            self.label(verdict, "B" if n % 10 == 9 else "A")
        return verdicts

    def events(self):
        events, cursor = [], None
        while True:
            page = self.http.get("/v1/events", params={"limit": 500} | ({"cursor": cursor} if cursor else {})).json()
            if not page["events"]:
                return [e["data"] for e in events if (e["type"], e["profile"]) == ("promise.changed", self.profile)]
            events, cursor = events + page["events"], page["next"]


def codes(verdict):
    return [warning["code"] for warning in verdict["warnings"]]
