"""The backlog: sessions whose last round was judged locally, and which wait to be sent to the service."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from saucepan.client.calls import Call, Operation
from saucepan.client.endpoint import Outage
from saucepan.client.outbox import Outbox
from saucepan.errors import Conflict, Invalid, RequestError, TooLarge, Unavailable

logger = logging.getLogger("saucepan.client")

# Takes a session that the client gives up on, as a line of a debate log.
OnUndelivered = Callable[[dict[str, Any]], object]

MAX_SESSIONS = 1000
MAX_BYTES = 64 * 2**20
# How many waiting sessions a successful round sends before it returns.
SESSIONS_PER_ROUND = 5
# One session may be all that a proxy rejects, so a flush goes on to others before it gives up.
MAX_FAILURES_PER_FLUSH = 3
LONGEST_PAUSE_SECONDS = 60.0

# A wrong key or URL is Saucepan's refusal too, but not of the round, and the operator may correct it.
_REFUSALS_OF_THE_ROUND = (Conflict, Invalid, TooLarge)


@dataclass
class _Entry:
    outbox: Outbox
    size: int
    sending: bool = False
    reported: bool = False
    failures: int = 0
    not_before: float = 0.0


class Backlog:
    """Threads may share it. A session stays in it until it is delivered, so that a cancelled call loses nothing."""

    def __init__(self, on_undelivered: OnUndelivered | None) -> None:
        self._on_undelivered = on_undelivered
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, outbox: Outbox) -> None:
        """Add a copy of `outbox`, since the caller may go on with the session on another thread."""
        entry, evicted = _Entry(outbox.copy(), outbox.size), []
        with self._lock:
            if earlier := self._entries.pop(outbox.id, None):
                # Each round may come through a new handle on the session, which lacks the rounds before it.
                entry.outbox.rounds = earlier.outbox.rounds | outbox.rounds
                entry.size = entry.outbox.size
            self._entries[outbox.id] = entry
            size = sum(each.size for each in self._entries.values())
            while len(self._entries) > MAX_SESSIONS or size > MAX_BYTES:
                evicted.append(self._entries.pop(next(iter(self._entries))))
                size -= evicted[-1].size
        self._give_up(evicted, "the backlog is full")

    def outbox_of(self, id: str) -> Outbox | None:
        return entry.outbox if (entry := self._entries.get(id)) else None

    def discard(self, id: str, up_to_round: int | None = None) -> None:
        """Remove a session, unless it has a round after `up_to_round`."""
        with self._lock:
            if (entry := self._entries.get(id)) and (up_to_round is None or max(entry.outbox.rounds) <= up_to_round):
                del self._entries[id]

    def as_debates(self) -> list[dict[str, Any]]:
        return [entry.outbox.as_debate() for entry in self._waiting()]

    def send_some(self, operation: Operation) -> Call[None]:
        """Send a few sessions after a round has succeeded, without retries, and leave out those that failed lately."""
        now, operation.retry = time.monotonic(), False
        for entry in [each for each in self._waiting() if each.not_before <= now][:SESSIONS_PER_ROUND]:
            if not (yield from self._send(entry, operation)):
                break

    def flush(self, operation: Operation) -> Call[int]:
        """Send sessions until the operation's deadline, and return how many no longer wait."""
        sent = failures = 0
        for entry in sorted(self._waiting(), key=lambda each: each.failures):
            if failures == MAX_FAILURES_PER_FLUSH or operation.seconds_left <= 0:
                break
            if (yield from self._send(entry, operation)):
                sent += 1
            else:
                failures += 1
        return sent

    def report_closed(self) -> None:
        """Report the sessions that still wait as undelivered. They also stay, for `as_debates`."""
        if waiting := self._waiting():
            logger.warning("%d sessions did not reach the service before the client closed", len(waiting))
            self._report_undelivered(waiting)

    def _waiting(self) -> list[_Entry]:
        with self._lock:
            return list(self._entries.values())

    def _send(self, entry: _Entry, operation: Operation) -> Call[bool]:
        """Return whether the session has left the backlog."""
        id = entry.outbox.id
        with self._lock:
            if entry.sending or self._entries.get(id) is not entry:
                return not entry.sending
            entry.sending = True
        try:
            yield from entry.outbox.sync(operation)
        except _REFUSALS_OF_THE_ROUND as error:
            self._give_up([entry], f"the service refused it: {error}")
        except (Unavailable, RequestError) as error:
            entry.failures += 1
            pause = min(2 ** min(entry.failures, 8) / 2, LONGEST_PAUSE_SECONDS)
            entry.not_before = time.monotonic() + max(pause, error.retry_after if isinstance(error, Outage) else 0)
            logger.info("session %s still waits to be sent: %s", id, error)
            return False
        finally:
            entry.sending = False
        with self._lock:
            if self._entries.get(id) is entry:
                del self._entries[id]
        return True

    def _give_up(self, entries: list[_Entry], reason: str) -> None:
        for entry in entries:
            logger.warning("session %s will not reach the service: %s", entry.outbox.id, reason)
        self._report_undelivered(entries)

    def _report_undelivered(self, entries: Iterable[_Entry]) -> None:
        if self._on_undelivered is None:
            return
        for entry in (each for each in entries if not each.reported):
            entry.reported = True
            try:
                self._on_undelivered(entry.outbox.as_debate())
            except Exception:
                # It runs inside another session's round, which must not fail for it.
                logger.exception("on_undelivered failed for session %s", entry.outbox.id)
