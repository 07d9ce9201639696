"""A round as the client holds it, to send now and to send again."""

from dataclasses import dataclass
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import ParsedRound
from saucepan.core.settings import Settings
from saucepan.core.views import warning_view
from saucepan.reading.decoding import decode
from saucepan.reading.documents import LoggedRound
from saucepan.reading.objects import agent_dicts, to_json
from saucepan.reading.reduced import as_inputs
from saucepan.reading.rounds import read_round
from saucepan.verdict import Verdict


@dataclass
class HeldRound:
    """`agents` is JSON: as the caller gave them, and then reduced once the session's settings are known.

    A round is not `exact` if it came back from the service, which keeps only the beginning of a long answer.
    """

    agents: bytes
    final: bool
    reading: ParsedRound | None = None
    exact: bool = True

    @classmethod
    def of(cls, responses: object, final: bool) -> "HeldRound":
        return cls(to_json(agent_dicts(responses)), final)

    @classmethod
    def restored(cls, verdict: Verdict) -> "HeldRound":
        """A round that another process posted."""
        exact = all(len(answer) < MAX_ANSWER_CHARS for answer in verdict.votes)
        return cls(to_json(verdict.agents), verdict.final, exact=exact)

    def read(self, settings: Settings) -> ParsedRound:
        if self.reading:
            return self.reading
        inputs = decode(b'{"agents":%b}' % self.agents, LoggedRound).agents
        return read_round(inputs, settings.reading)

    def reduce(self, settings: Settings) -> None:
        if self.reading:
            return
        self.reading = reading = self.read(settings)
        agents = as_inputs(reading.agents, {answer.key: answer.source for answer in reading.answers})
        # Left as nulls, these would say that nothing was expected, and the service would not count a warning.
        noticed = {(warning.agent, warning.code) for warning in reading.warnings}
        for fields, agent in zip(agents, reading.agents, strict=True):
            failed = agent.error and agent.entropy is None and not reading.entropy_waived
            if failed or (agent.name, "no_logprobs") in noticed:
                del fields["entropy"]
            if (agent.name, "no_answer") in noticed:
                fields["answer"] = ""
        self.agents = to_json(agents)

    def body(self, number: int, options: object) -> bytes:
        fields: dict[str, Any] = {"round": number, "final": self.final, "settings": options}
        return to_json(fields | {"agents": Raw(self.agents)})

    def with_own_warnings(self, verdict: Verdict) -> Verdict:
        """The service's verdict, with what only the side that read the responses could warning."""
        if self.reading is None:
            return verdict
        on_the_round = (each for each in verdict.warnings if each.agent is None)
        return replace(verdict, warnings=(*dict.fromkeys([*map(warning_view, self.reading.warnings), *on_the_round]),))
