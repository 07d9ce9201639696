"""The backlog: sessions whose last round was judged locally, and which wait to be sent to the service."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from saucepan.client.endpoint import Operation, Outage
from saucepan.client.outbox import Outbox
from saucepan.client.settings import Profiles
from saucepan.client.spool import Spool, age_seconds
from saucepan.errors import Conflict, Invalid, RequestError, TooLarge, Unavailable

logger = logging.getLogger("saucepan.client")

# Takes a session that the client gives up on, as a line of a debate log.
OnUndelivered = Callable[[dict[str, Any]], object]

# The bound of what waits in memory. The spool has its own.
MAX_SESSIONS = 1000
MAX_BYTES = 64 * 2**20
# How many waiting sessions a successful round sends before it returns.
SESSIONS_PER_ROUND = 5
# How many sessions a flush reads from the spool at a time.
SESSIONS_PER_LOAD = 100
# One session may be all that a proxy rejects, so a flush goes on to others before it gives up.
MAX_FAILURES_PER_FLUSH = 3
LONGEST_PAUSE_SECONDS = 60.0
# How often successful rounds look for what other processes have left in the spool.
SPOOL_CHECK_SECONDS = 5.0
# How long a round stays in the spool while the service lacks an earlier one, which another machine may still send.
GAP_SECONDS = 24 * 3600

# A wrong key or URL is Saucepan's refusal too, but not of the round, and the operator may correct it.
_REFUSALS_OF_THE_ROUND = (Conflict, Invalid, TooLarge)


@dataclass(eq=False)
class _Entry:
    outbox: Outbox
    # False if it was only found in the spool.
    judged_here: bool
    files: list[str] = field(default_factory=list)
    size: int = 0
    sending: bool = False
    reported: bool = False
    failures: int = 0
    not_before: float = 0.0
    # The service answered, but lacks rounds that come before these.
    is_early: bool = False

    def postpone(self, error: Unavailable | RequestError) -> None:
        self.failures, self.is_early = self.failures + 1, error.code == "round_gap"
        pause = min(2 ** min(self.failures, 8) / 2, LONGEST_PAUSE_SECONDS)
        self.not_before = time.monotonic() + max(pause, error.retry_after if isinstance(error, Outage) else 0)
        logger.info("session %s still waits to be sent: %s", self.outbox.id, error)


class Backlog:
    """Threads may share it. A session stays in it until it is delivered, so that a cancelled call loses nothing.

    Each session is also written to the spool, and those that other clients left there are sent like its own.
    """

    def __init__(self, spool: Spool, profiles: Profiles, on_undelivered: OnUndelivered | None) -> None:
        self._spool = spool
        self._profiles = profiles
        self._on_undelivered = on_undelivered
        self._entries: list[_Entry] = []
        self._lock = threading.Lock()
        self._unreadable_files: set[str] = set()
        self._only_in_spool = 0
        self._next_spool_check = 0.0

    def __len__(self) -> int:
        return len(self._entries) + self._only_in_spool

    async def add(self, outbox: Outbox, operation: Operation) -> None:
        """Add a copy of `outbox`, since the caller may go on with the session on another thread."""
        self._insert(entry := _Entry(outbox.copy(), judged_here=True))
        await operation.compute(self._save, entry)
        evicted = []
        with self._lock:
            size = sum(each.size for each in self._entries)
            while len(self._entries) > MAX_SESSIONS or size > MAX_BYTES:
                evicted.append(self._entries.pop(0))
                size -= evicted[-1].size
        self._give_up(evicted, "the backlog is full")

    def outbox_of(self, id: str, *, from_spool: bool = False) -> Outbox | None:
        """Return the latest outbox that waits under this id, in memory or else `from_spool` too."""
        if from_spool:
            self._load(id=id)
        return next((entry.outbox for entry in reversed(self._waiting(id))), None)

    def discard(self, id: str) -> None:
        self._load(id=id)
        for entry in self._waiting(id):
            self._remove(entry)

    def discard_delivered(self, outbox: Outbox) -> None:
        """Remove a session if the service has acknowledged all of its rounds through `outbox`."""
        for entry in self._waiting(outbox.id):
            if max(entry.outbox.rounds) <= outbox.acknowledged and entry.outbox.is_same_session(outbox):
                self._remove(entry)

    def as_debates(self) -> list[dict[str, Any]]:
        self._load()
        return [entry.outbox.as_debate() for entry in self._waiting()]

    async def send_session(self, id: str, operation: Operation) -> None:
        self._load(id=id)
        for entry in self._waiting(id):
            await self._send(entry, operation)

    async def send_some(self, operation: Operation) -> None:
        """Send a few sessions after a round has succeeded, without retries, and leave out those that failed lately."""
        now, operation.retry = time.monotonic(), False
        if self._only_in_spool or now >= self._next_spool_check:
            self._next_spool_check = now + SPOOL_CHECK_SECONDS
            self._only_in_spool = self._load(SESSIONS_PER_ROUND)
        for entry in [each for each in self._waiting() if each.not_before <= now][:SESSIONS_PER_ROUND]:
            if not await self._send(entry, operation):
                break

    async def flush(self, operation: Operation) -> int:
        """Send sessions until the operation's deadline, and return how many no longer wait."""
        sent, failed = 0, set[_Entry]()
        while True:
            self._only_in_spool = self._load(SESSIONS_PER_LOAD)
            untried = sorted((each for each in self._waiting() if each not in failed), key=lambda each: each.failures)
            if not untried:
                return sent
            for entry in untried:
                if sum(not each.is_early for each in failed) == MAX_FAILURES_PER_FLUSH or operation.seconds_left <= 0:
                    return sent
                if await self._send(entry, operation):
                    sent += 1
                else:
                    failed.add(entry)

    def report_closed(self) -> None:
        """Report this client's sessions that still wait. They also stay, for `as_debates`."""
        self._give_up(self._waiting(), "the client has closed")

    def _waiting(self, id: str | None = None) -> list[_Entry]:
        with self._lock:
            return [entry for entry in self._entries if id in (None, entry.outbox.id)]

    def _insert(self, entry: _Entry) -> None:
        with self._lock:
            # Each round may come through a new handle on the session, which lacks the rounds before it.
            for earlier in [each for each in self._entries if each.outbox.is_same_session(entry.outbox)]:
                self._entries.remove(earlier)
                entry.outbox.rounds = earlier.outbox.rounds | entry.outbox.rounds
                entry.files += earlier.files
                entry.judged_here |= earlier.judged_here
            entry.size = entry.outbox.size
            self._entries.append(entry)

    def _remove(self, entry: _Entry) -> None:
        with self._lock:
            if entry not in self._entries:  # A later entry has taken over its rounds and files.
                return
            self._entries.remove(entry)
        self._spool.remove(entry.files)

    def _save(self, entry: _Entry) -> None:
        if self._spool.folder and (name := self._spool.write(entry.outbox.id, entry.outbox.encode(), entry.files)):
            entry.files = [name]

    def _load(self, limit: int | None = None, *, id: str | None = None) -> int:
        """Read up to `limit` more sessions from the spool, or the one with this id. Return how many are left there."""
        for entry in filter(self._was_taken_by_another_client, self._waiting(id)):
            self._remove(entry)
        known = self._unreadable_files.union(*(entry.files for entry in self._waiting(id)))
        sessions = [new for names in self._spool.sessions(id) if (new := [name for name in names if name not in known])]
        for name in (name for names in sessions[:limit] for name in names):
            try:
                if (content := self._spool.read(name)) is not None:
                    self._insert(_Entry(Outbox.decode(self._profiles, content), judged_here=False, files=[name]))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                logger.warning("the file %s in the spool is damaged or from a newer client: %s", name, error)
                self._unreadable_files.add(name)
        return len(sessions) - len(sessions[:limit])

    def _was_taken_by_another_client(self, entry: _Entry) -> bool:
        return not entry.judged_here and not any(map(self._spool.has, entry.files))

    async def _send(self, entry: _Entry, operation: Operation) -> bool:
        """Return whether the session has left the backlog."""
        with self._lock:
            if entry.sending or entry not in self._entries:
                return not entry.sending
            entry.sending = True
        try:
            if not self._was_taken_by_another_client(entry):
                await entry.outbox.sync(operation)
        except (Unavailable, RequestError) as error:
            is_early = error.code == "round_gap" and any(age_seconds(name) < GAP_SECONDS for name in entry.files)
            if is_early or not isinstance(error, _REFUSALS_OF_THE_ROUND):
                entry.postpone(error)
                return False
            logger.warning("session %s will not reach the service, which refused it: %s", entry.outbox.id, error)
            self._report_undelivered([entry])
        finally:
            entry.sending = False
        self._remove(entry)
        return True

    def _give_up(self, entries: list[_Entry], reason: str) -> None:
        """Report the sessions that this client judged, and has stopped trying to send. Their files stay."""
        if own := [entry for entry in entries if entry.judged_here]:
            spooled = sum(bool(entry.files) for entry in own)
            logger.warning("%d sessions were not delivered, as %s; the spool has %d of them", len(own), reason, spooled)
            self._report_undelivered(own)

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
