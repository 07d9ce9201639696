"""Just enough HTTP for the driver. With httpx, it would take more CPU than the services that it drives."""

import asyncio
import itertools
import random
from collections import Counter
from typing import NamedTuple

import msgspec

from benchmarks.faults.debates import api_key

RETRY_SECONDS = 0.25


class Message(NamedTuple):
    """A request or a reply. `target` is the second word of its first line: the path, or the status."""

    target: str
    headers: dict[str, str]
    body: bytes


async def read_message(reader: asyncio.StreamReader) -> Message:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")[:-2]
    headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
    return Message(first.split()[1], headers, await reader.readexactly(int(headers.get("content-length", 0))))


def error_name(status: int, body: bytes) -> str:
    return f"409 {msgspec.json.decode(body)['code']}" if status == 409 else str(status)


class Connections:
    """Sends each request to either service over a kept connection, and counts the failures in `errors`."""

    def __init__(self, ports: list[int], errors: Counter[str]) -> None:
        self._errors = errors
        self._idle: dict[int, list[tuple[asyncio.StreamReader, asyncio.StreamWriter]]] = {port: [] for port in ports}

    async def request(self, tenant: str, method: str, path: str, document: object = None) -> Message:
        """Return the reply, after as many retries of a 503 or a dropped connection as it takes."""
        body = b"" if document is None else msgspec.json.encode(document)
        head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {api_key(tenant)}\r\n"
        request = f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        while True:
            try:
                reply = await self._send(random.choice(list(self._idle)), request)
            except (OSError, asyncio.IncompleteReadError):
                self._errors["dropped connection"] += 1
            else:
                if not reply.target.startswith("2"):
                    self._errors[error_name(int(reply.target), reply.body)] += 1
                if reply.target != "503":
                    return reply
            await asyncio.sleep(RETRY_SECONDS)

    def close(self) -> None:
        for _, writer in itertools.chain(*self._idle.values()):
            writer.close()

    async def _send(self, port: int, request: bytes) -> Message:
        idle = self._idle[port]
        reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
        try:
            writer.write(request)
            reply = await read_message(reader)
        except BaseException:
            writer.close()
            raise
        idle.append((reader, writer))
        return reply
