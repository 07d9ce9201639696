"""The options and state that a client's sessions have in common."""

import functools
import inspect
from collections.abc import Mapping
from typing import Literal

from saucepan.client.backlog import Backlog, OnUndelivered
from saucepan.client.breaker import Breaker
from saucepan.client.endpoint import Endpoint
from saucepan.client.forks import PerProcess
from saucepan.client.outbox import Outbox
from saucepan.client.settings import Profiles
from saucepan.client.spool import Spool, SpoolOption
from saucepan.errors import invalid

OnUnavailable = Literal["degrade", "raise"]


class ClientState:
    def __init__(
        self,
        url: str,
        api_key: str | None,
        timeout: float,
        reduce: bool,
        on_unavailable: OnUnavailable,
        headers: Mapping[str, str] | None,
        on_undelivered: OnUndelivered | None,
        spool: SpoolOption,
    ) -> None:
        if on_unavailable not in ("degrade", "raise"):
            raise invalid("on_unavailable", 'must be "degrade" or "raise"')
        if inspect.iscoroutinefunction(on_undelivered):
            raise invalid("on_undelivered", "must be a plain function, since it is not awaited")
        self.reduce = reduce
        self.on_unavailable = on_unavailable
        self.endpoint = Endpoint(url, api_key, timeout, headers)
        self.profiles = Profiles(self.endpoint)
        self.breaker = Breaker(self.endpoint)
        self.spool_option = spool
        files = Spool(spool, self.endpoint.account)
        decode = functools.partial(Outbox.decode, self.endpoint, self.profiles)
        self._backlogs = PerProcess(lambda: Backlog(files, decode, on_undelivered))

    @property
    def backlog(self) -> Backlog:
        """This process's backlog. What waited before a fork is the parent's to deliver."""
        return self._backlogs.get()
