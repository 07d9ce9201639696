"""A round as the client keeps it, to send now and to send again."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from saucepan.answers.stored_votes import contains
from saucepan.core.credentials import safe_error
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import ParsedRound
from saucepan.core.settings import ReadingOptions, SessionOptions
from saucepan.formats.decoding import decode
from saucepan.inputs.python_objects import agent_dicts, agent_inputs, to_json
from saucepan.inputs.reduced import reduce_round
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import LoggedRound
from saucepan.verdict import Verdict

# The fields in which an agent, or a provider's response, reports an error.
_ERROR_FIELDS = frozenset(("error", "Error", "detail", "message", "Message"))


class _Encoded(NamedTuple):
    """The agents as JSON, and the options that they were reduced with, if they were."""

    agents: bytes
    reduced_with: ReadingOptions | None


class SavedRound(Struct):
    """A round in the spool. `agents` is JSON text, so that it comes back byte for byte."""

    agents: str
    final: bool
    restored: bool
    exact: bool


class BufferedRound:
    """A round, first as the caller's objects and then as the JSON to send.

    Threads may share it, so each change replaces one whole attribute.
    """

    def __init__(self, responses: object, final: bool) -> None:
        self.final = final
        # Another process posted it, and this one has only the service's verdict.
        self.restored = False
        # False if its answers may have been shortened by the service.
        self.exact = True
        self._given: list[Mapping[str, Any]] | None = agent_dicts(responses)
        self._encoded: _Encoded | None = None
        self._parsed: tuple[ReadingOptions, ParsedRound] | None = None

    @classmethod
    def from_verdict(cls, verdict: Verdict) -> Self:
        agents = [asdict(agent) for agent in verdict.agents]
        if verdict.answer is not None and verdict.answer_text:
            # This still has the unit that `answer` may leave out.
            next(agent for agent in agents if agent["answer"] == verdict.answer)["answer"] = verdict.answer_text
        kept = cls(agents, verdict.final)
        kept.restored, kept.exact = True, all(len(answer) < MAX_ANSWER_CHARS for answer in verdict.votes)
        kept.release_responses(None)
        return kept

    @classmethod
    def from_saved(cls, saved: SavedRound) -> Self:
        round = cls([], saved.final)
        round.restored, round.exact = saved.restored, saved.exact
        round._given, round._encoded = None, _Encoded(saved.agents.encode(), None)
        return round

    def as_saved(self) -> SavedRound:
        return SavedRound(self.agents.decode(), self.final, self.restored, self.exact)

    @property
    def agents(self) -> bytes:
        assert self._encoded, "encode() comes first"
        return self._encoded.agents

    def is_encoded(self, reduce_with: ReadingOptions | None) -> bool:
        """Return whether `encode` has nothing left to do."""
        if self._encoded is None:
            return False
        used = self._encoded.reduced_with
        if self._given is None:
            return self.restored or used is not None or reduce_with is None
        return used == reduce_with

    def encode(self, reduce_with: ReadingOptions | None) -> None:
        """Write the agents as JSON: reduced with these options, or with None, as they were given."""
        if self.is_encoded(reduce_with):
            return
        if reduce_with:
            self._encoded = _Encoded(to_json(reduce_round(self.parse(reduce_with), reduce_with)), reduce_with)
        else:
            # Encoding holds the GIL, so other threads get their turn between agents.
            agents = (to_json(_with_safe_errors(agent)) for agent in self._given or ())
            self._encoded = _Encoded(b"[%b]" % b",".join(agents), None)

    def quote(self, stored: Verdict) -> bool:
        """Add to a reduced round each stored answer that its replies contain. Return whether there is any.

        The service needs this to recognise a retry of a round that it read by earlier rules.
        """
        if not self._given or not self._encoded or not (options := self._encoded.reduced_with):
            return False
        parsed = self.parse(options)
        agents = reduce_round(parsed, options)
        for agent, text, before in zip(agents, parsed.texts, stored.agents, strict=False):
            if before.answer and before.answer != agent["answer"] and contains(text, before.answer):
                agent["answer_text"] = before.answer
        plain, self._encoded = self._encoded, _Encoded(to_json(agents), options)
        return self._encoded != plain

    def release_responses(self, reduce_with: ReadingOptions | None) -> None:
        """Encode the round, and release the caller's objects, which may be large."""
        self.encode(reduce_with)
        self._given = None
        if self._parsed:
            self._parsed = (self._parsed[0], replace(self._parsed[1], texts=()))

    def parse(self, options: ReadingOptions) -> ParsedRound:
        if (cached := self._parsed) and cached[0] == options:
            return cached[1]
        if (given := self._given) is None:
            inputs = decode(b'{"agents":%b}' % self.agents, LoggedRound).agents
        else:
            inputs = agent_inputs(given)
        self._parsed = (options, parsed := read_round(inputs, options))
        return parsed

    def has_same_responses(self, other: "BufferedRound") -> bool:
        """Compare two rounds that still have their responses."""
        ours, theirs = self._given or (), other._given or ()
        if (self.final, len(ours)) != (other.final, len(theirs)):
            return False
        return all(to_json(one) == to_json(another) for one, another in zip(ours, theirs, strict=True))

    def body(self, number: int, options: SessionOptions) -> bytes:
        return to_json({"round": number, "final": self.final, "settings": options, "agents": Raw(self.agents)})

    def agent_body(self, expected: int | None, options: SessionOptions) -> bytes:
        """Return the body that posts this round's only agent by itself. Its name goes in the path."""
        agent, *_ = decode(self.agents, list[dict[str, Raw]])
        agent.pop("agent", None)
        return to_json({**agent, "expected": expected, "settings": options, "final": self.final})


def _with_safe_errors(value: object, is_error: bool = False) -> object:
    """Return an agent, a response or a stream's chunks, without the credentials in their error messages."""
    if isinstance(value, str):
        return safe_error(value) if is_error else value
    if isinstance(value, list):
        return [_with_safe_errors(member, is_error) for member in value]
    if not isinstance(value, Mapping):
        return value
    fields = dict(value)
    for name, member in value.items():
        # A `message` that is an object is a reply, as in Ollama's responses.
        if is_error or (name in _ERROR_FIELDS and (name != "message" or isinstance(member, str))):
            fields[name] = _with_safe_errors(member, is_error=True)
        elif name == "response":
            fields[name] = _with_safe_errors(member)
    return fields
