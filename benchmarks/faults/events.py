"""Reads each tenant's feed, and receives its webhooks."""

import asyncio
import base64
import contextlib
import zlib
from collections import Counter
from typing import Any, NamedTuple

import msgspec
from standardwebhooks import Webhook, WebhookVerificationError

from benchmarks.faults import debates
from benchmarks.faults.connections import Connections, Message, read_message
from saucepan import Verdict

PAGE = 1000


class Decision(NamedTuple):
    """A `session.decided` event, as one tenant got it. `correct` means that it has the offline verdict."""

    id: str
    tenant: str
    number: int
    correct: bool

    @classmethod
    def of(cls, tenant: str, event: dict[str, Any]) -> "Decision":
        number = debates.number_of(event["session"])
        round = debates.debate_of(number).verdicts[-1].decision.round
        complete = event["type"] == "session.decided" and "redacted" not in event["data"]
        correct = complete and debates.equals_offline(number, round, msgspec.convert(event["data"], Verdict))
        return cls(event["id"], tenant, number, correct)


class FeedReader:
    """Follows every tenant's feed with its cursor, through whichever service answers."""

    def __init__(self, connections: Connections) -> None:
        self.decisions: list[Decision] = []
        self._connections = connections
        self._cursors = dict.fromkeys(debates.TENANTS, "")

    async def catch_up(self) -> None:
        for tenant in debates.TENANTS:
            while await self._read_page(tenant) == PAGE:
                pass

    async def _read_page(self, tenant: str) -> int:
        reply = await self._connections.request(tenant, "GET", f"/v1/events?limit={PAGE}{self._cursors[tenant]}")
        assert reply.target == "200", reply
        page = msgspec.json.decode(reply.body)
        self.decisions += [Decision.of(tenant, event) for event in page["events"]]
        self._cursors[tenant] = f"&cursor={page['next']}"
        return len(page["events"])


class Receiver:
    """Takes each tenant's webhooks at /TENANT. An event fails 0, 1 or 2 times first, so half of all calls fail."""

    def __init__(self) -> None:
        self.delivered: set[Decision] = set()
        self.calls = self.failed_calls = self.bad_signatures = 0
        self._attempts = Counter[str]()
        self._verifiers = {tenant: Webhook(_secret(tenant)) for tenant in debates.TENANTS}

    @staticmethod
    def configuration(port: int) -> str:
        """Return the value of SAUCEPAN_WEBHOOKS."""
        url = f"http://127.0.0.1:{port}"
        hooks = [{"tenant": each, "url": f"{url}/{each}", "secret": _secret(each)} for each in debates.TENANTS]
        return msgspec.json.encode(hooks).decode()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, EOFError, asyncio.CancelledError), contextlib.closing(writer):
            while True:
                status = "200 OK" if self._accepts(await read_message(reader)) else "500 Internal Server Error"
                writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n".encode())

    def _accepts(self, request: Message) -> bool:
        tenant, id = request.target.removeprefix("/"), request.headers["webhook-id"]
        self.calls += 1
        try:
            event = self._verifiers[tenant].verify(request.body, request.headers)
        except WebhookVerificationError:
            self.bad_signatures += 1
            return False
        self._attempts[id] += 1
        if self._attempts[id] <= zlib.crc32(id.encode()) % 3:
            self.failed_calls += 1
            return False
        self.delivered.add(Decision.of(tenant, event)._replace(id=id))
        return True


def _secret(tenant: str) -> str:
    return "whsec_" + base64.b64encode(tenant.encode().ljust(32, b"!")).decode()
