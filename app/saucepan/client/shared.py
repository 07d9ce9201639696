"""What the sessions of one client share: its options, and the backlog of rounds that the service has missed."""

import contextlib
import logging
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from saucepan.client.calls import Call
from saucepan.client.routes import Routes
from saucepan.core.profiles import Profile
from saucepan.errors import RequestError, Unavailable, invalid

if TYPE_CHECKING:
    from saucepan.client.ledger import Ledger

logger = logging.getLogger("saucepan.client")

OnUnavailable = Literal["degrade", "raise"]

BACKLOG_SESSIONS = 1000
BACKLOG_BYTES = 64 * 2**20


@dataclass
class Shared:
    """`backlog` holds sessions whose last round was judged locally, and `profiles` each profile as last fetched."""

    routes: Routes
    reduce: bool
    on_unavailable: OnUnavailable
    backlog: "deque[Ledger]" = field(default_factory=deque)
    profiles: dict[tuple[str, int | None], Profile] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.on_unavailable not in ("degrade", "raise"):
            raise invalid("on_unavailable", 'must be "degrade" or "raise"')

    def defer(self, ledger: "Ledger") -> None:
        self.forget(ledger.id)
        self.backlog.append(ledger)
        with contextlib.suppress(IndexError):  # Another thread may empty it meanwhile.
            while len(self.backlog) > BACKLOG_SESSIONS or sum(e.size for e in self.backlog.copy()) > BACKLOG_BYTES:
                logger.warning("session %s will not reach the service: the backlog is full", self.backlog.popleft().id)

    def forget(self, id: str) -> None:
        for ledger in [each for each in self.backlog.copy() if each.id == id]:
            with contextlib.suppress(ValueError):
                self.backlog.remove(ledger)

    def catch_up(self, deadline: float, most: int = BACKLOG_SESSIONS) -> Call[int]:
        """Send the backlog's missing rounds, and return how many sessions still wait."""
        for _ in range(most):
            try:
                ledger = self.backlog.popleft()
            except IndexError:
                break
            try:
                yield from ledger.sync(deadline)
            except Unavailable:
                self.backlog.appendleft(ledger)
                break
            except RequestError as error:
                logger.warning("the service refused the rounds that it missed of session %s: %s", ledger.id, error)
        return len(self.backlog)

    def last_try(self) -> Call[None]:
        if self.backlog and (yield from self.routes.probe("/readyz")):
            yield from self.catch_up(self.routes.endpoint.deadline())
        if self.backlog:
            logger.warning("%d sessions did not reach the service before the client closed", len(self.backlog))
