"""Reading a round: every agent's answer and entropy, and the warnings that they earn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from saucepan.core.limits import MAX_AGENTS
from saucepan.core.records import Agent, Answer, ParsedRound
from saucepan.core.settings import ReadingOptions
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid
from saucepan.reading import answers
from saucepan.reading.documents import AgentInput, answer_text
from saucepan.reading.entropy import Measure, Tokens, measure
from saucepan.reading.logprobs import add_any
from saucepan.reading.responses import read_response
from saucepan.reading.shapes.base import Completion, too_many_agents

# A token is about four characters, so text this much longer than its tokens was mostly not scored.
CHARS_PER_TOKEN = 16
MAX_DETAIL = 200
MAX_MODEL = 256

_NOTHING = Measure()


class _Voice(NamedTuple):
    """One agent: an input, or one choice of an input's response."""

    name: str
    path: str
    sent: AgentInput
    completion: Completion | None


def read_round(inputs: Sequence[AgentInput], options: ReadingOptions, at: str = "") -> ParsedRound:
    """`at` is the path of the round, such as `rounds[1].`, where it is part of a larger document."""
    agents, found, warnings, spans = [], dict[str, Answer](), list[RoundWarning](), []
    for voice in _voices(inputs, at):
        sent, completion = voice.sent, voice.completion
        answer, failure = _answer(voice, options, warnings)
        if answer:
            found.setdefault(answer.key, replace(answer, source=sent.answer_text) if sent.answer_text else answer)
        measured = _measure(voice, options.top_k, warnings)
        entropy, source, tokens = measured.entropy, measured.source, measured.tokens or None
        if sent.entropy is not UNSET:
            entropy, source = sent.entropy, "given"
        elif entropy is None:
            tokens = 0
            if failure is None:
                warnings.append(RoundWarning("no_logprobs", voice.name))
        elif measured.widths:
            spans.append(measured.widths)
        source = None if entropy is None else sent.entropy_source or source
        if source == "surprisal":
            warnings.append(RoundWarning("surprisal", voice.name))
        model = sent.model or (completion.model[:MAX_MODEL] if completion and completion.model else None)
        agents.append(
            Agent(
                name=voice.name,
                answer=answer.key if answer else None,
                entropy=entropy,
                entropy_source=source,
                tokens=tokens if sent.tokens is None else sent.tokens,
                mean_logprob=measured.mean_logprob if sent.mean_logprob is None else sent.mean_logprob,
                model=model,
                error=failure,
                found_by=(sent.found_by or answer.found_by) if answer else None,
                answer_logprob=sent.answer_logprob if answer else None,
                signals=sent.signals or None,
            )
        )
    waived = all(sent.entropy is None for sent in inputs)
    return ParsedRound(tuple(agents), tuple(found.values()), tuple(warnings), waived, tuple(spans))


def _voices(inputs: Sequence[AgentInput], at: str) -> Iterator[_Voice]:
    position, names = 0, set()
    for index, sent in enumerate(inputs):
        path = f"{at}agents[{index}]"
        completions: Sequence[Completion | None] = [None]
        if sent.response is not None:
            completions = read_response(sent.response, f"{path}.response")
        if position + len(completions) > MAX_AGENTS:
            raise too_many_agents(f"{at}agents")
        if len(completions) > 1 and (sent.answer or sent.text is not None):
            raise invalid(
                f"{path}.response",
                "has several choices, so one `answer` or `text` would vote several times; "
                "send each choice as an agent of its own",
            )
        if sent.agent is not None:
            if sent.agent in names:
                raise invalid(f"{path}.agent", "repeats an earlier agent's name; an agent votes once a round")
            names.add(sent.agent)
        for choice, completion in enumerate(completions):
            own = f"{sent.agent}.{choice}" if len(completions) > 1 else sent.agent
            yield _Voice(str(position if sent.agent is None else own), path, sent, completion)
            position += 1


def _answer(voice: _Voice, options: ReadingOptions, warnings: list[RoundWarning]) -> tuple[Answer | None, str | None]:
    """The agent's answer, or else perhaps why it produced nothing."""
    sent, completion = voice.sent, voice.completion
    given = answer_text(sent.answer, f"{voice.path}.answer", structured=options.answer_kind == "json")
    if sent.error is not None:
        error = sent.error[:MAX_DETAIL] or "no message"
        warnings.append(RoundWarning("agent_error", voice.name, error))
        return None, error
    if sent.answer:
        if given is None:
            return None, None
        answer = answers.parse(given, options)
    elif sent.text is None and completion and completion.failure:
        code, detail = completion.failure
        warnings.append(RoundWarning(code, voice.name, detail))
        return None, detail or code
    elif (text := _text(voice)) is not None and (not text or text.isspace()):
        warnings.append(RoundWarning("empty_completion", voice.name))
        return None, None
    else:
        answer = answers.find(text or "", options)
        if completion and completion.truncated:
            warnings.append(RoundWarning("truncated", voice.name))
    if answer is None:
        warnings.append(RoundWarning("no_answer", voice.name, options.answer_kind))
    return answer, None


def _text(voice: _Voice) -> str | None:
    return voice.completion.text if voice.sent.text is None and voice.completion else voice.sent.text


def _measure(voice: _Voice, top_k: int | None, warnings: list[RoundWarning]) -> Measure:
    sent = voice.sent
    if sent.logprobs and not (len(sent.logprobs) == 4 and bytes(sent.logprobs) == b"null"):
        tokens = Tokens()
        add_any(tokens, sent.logprobs, f"{voice.path}.logprobs")
    elif voice.completion:
        tokens = voice.completion.tokens
    else:
        return _NOTHING
    measured = measure(tokens, top_k)
    if measured.tokens and sent.entropy is UNSET:
        if measured.doubt:
            warnings.append(RoundWarning("odd_logprobs", voice.name, measured.doubt))
        characters = len(_text(voice) or "")
        if characters > CHARS_PER_TOKEN * (measured.tokens + 4):
            detail = f"{measured.tokens:,} tokens for {characters:,} characters"
            warnings.append(RoundWarning("low_coverage", voice.name, detail))
        elif len(tokens) > 2 * measured.tokens + 4:
            warnings.append(RoundWarning("low_coverage", voice.name, f"{measured.tokens:,} of {len(tokens):,} tokens"))
    return measured
