"""The decoders of the documents that can be large. Each runs in the worker or, for a large body, in a child process."""

from functools import partial

from saucepan.core.records import ParsedRound
from saucepan.errors import TooLarge
from saucepan.formats.decoding import Bytes, decode
from saucepan.inputs.debates import ParsedDebate, read_debate
from saucepan.inputs.rounds import read_agent, read_responses, read_round
from saucepan.inputs.schemas import DebateInput, RoundInput, SingleAgentInput, check_metadata
from saucepan.service.bodies import AgentHeader, DebateHeader, Decoded, RoundHeader


def too_dense() -> TooLarge:
    return TooLarge("the body holds too many values for its size", code="body_too_dense")


def decode_round(body: Bytes) -> Decoded[RoundHeader, ParsedRound]:
    sent = decode(body, RoundInput)
    check_metadata(sent.settings)
    header, agents = RoundHeader(sent.settings, sent.round, sent.final), list(sent.agents)
    return Decoded(header, partial(read_round, agents), partial(read_responses, agents))


def decode_agent(body: Bytes) -> Decoded[AgentHeader, ParsedRound]:
    sent = decode(body, SingleAgentInput)
    check_metadata(sent.settings)
    name = None if sent.agent is None else str(sent.agent)
    return Decoded(AgentHeader(sent.settings, name, sent.expected, sent.final), partial(read_agent, sent))


def decode_debate(body: Bytes) -> Decoded[DebateHeader, ParsedDebate]:
    sent = decode(body, DebateInput)
    return Decoded(DebateHeader(sent.options(), sent.calibration, sent.target_error), partial(read_debate, sent))
