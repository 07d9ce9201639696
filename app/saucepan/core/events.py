"""What a change did to a session. Metrics and the event feed record these."""

from msgspec import Struct

from saucepan.core.records import Outcome, Session


class RoundAdded(Struct, frozen=True):
    round: int


class AgentAdded(Struct, frozen=True):
    """An agent posted alone, and its round is still open."""

    round: int


class Decided(Struct, frozen=True):
    """The round gave the session's first advice other than `continue`."""

    round: int


class Labelled(Struct, frozen=True):
    """The outcome changed. An `outcome` of None means that it was withdrawn."""

    outcome: Outcome | None


class OutcomeNoted(Struct, frozen=True):
    """A model's outcome was added to the history only, because the session has one from another source."""


class Deleted(Struct, frozen=True):
    pass


Event = RoundAdded | AgentAdded | Decided | Labelled | OutcomeNoted | Deleted


class Change(Struct, frozen=True):
    """A session after a request, and what the request did to it. A retry does nothing, and so has no events."""

    session: Session
    events: tuple[Event, ...] = ()
