"""The decoders of the documents that can be large. Each runs in the worker or, for a large body, in a child process."""

from typing import Protocol

from saucepan.core.records import ParsedRound
from saucepan.core.settings import ReadingOptions
from saucepan.errors import TooLarge
from saucepan.formats.decoding import Bytes, decode
from saucepan.inputs.debates import ParsedDebate, read_debate
from saucepan.inputs.rounds import read_agent, read_round
from saucepan.inputs.schemas import DebateInput, RoundInput, SingleAgentInput, check_metadata
from saucepan.service.bodies import AgentHeader, Content_co, DebateHeader, Header_co, RoundHeader


def too_dense() -> TooLarge:
    return TooLarge("the body holds too many values for its size", code="body_too_dense")


class Decoder(Protocol[Header_co, Content_co]):
    @property
    def header(self) -> Header_co: ...

    def read(self, options: ReadingOptions) -> Content_co: ...


class RoundDecoder:
    def __init__(self, body: Bytes) -> None:
        self._round = decode(body, RoundInput)
        check_metadata(self._round.settings)
        self.header = RoundHeader(self._round.settings, self._round.round, self._round.final)

    def read(self, options: ReadingOptions) -> ParsedRound:
        return read_round(self._round.agents, options)


class AgentDecoder:
    def __init__(self, body: Bytes) -> None:
        self._agent = sent = decode(body, SingleAgentInput)
        check_metadata(sent.settings)
        name = None if sent.agent is None else str(sent.agent)
        self.header = AgentHeader(sent.settings, name, sent.expected, sent.final)

    def read(self, options: ReadingOptions) -> ParsedRound:
        return read_agent(self._agent, options)


class DebateDecoder:
    def __init__(self, body: Bytes) -> None:
        self._debate = decode(body, DebateInput)
        self.header = DebateHeader(self._debate.options(), self._debate.calibration, self._debate.target_error)

    def read(self, options: ReadingOptions) -> ParsedDebate:
        return read_debate(self._debate, options)
