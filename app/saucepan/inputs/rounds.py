"""Reading a round: every agent's answer, entropy and evidence, and the warnings about them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import asdict, replace

from saucepan import answers
from saucepan.core.credentials import safe_error
from saucepan.core.digests import digest
from saucepan.core.limits import MAX_AGENTS
from saucepan.core.records import Agent, Answer, ParsedRound, Span
from saucepan.core.settings import ReadingOptions
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid
from saucepan.inputs import text_limit
from saucepan.inputs.answer_logprob import logprob_in_call, logprob_in_text
from saucepan.inputs.costs import Cost, agent_cost
from saucepan.inputs.schemas import AgentInput, answer_text
from saucepan.providers import finish_reasons
from saucepan.providers.completion import Completion, too_many_agents
from saucepan.providers.entropy import Measure, measure
from saucepan.providers.logprobs import add_any
from saucepan.providers.responses import read_response
from saucepan.providers.tokens import Tokens
from saucepan.providers.tool_calls import ToolCall

# A token is about four characters, so text this much longer than its tokens was mostly not scored.
CHARS_PER_TOKEN = 16
MAX_MODEL_CHARS = 256

_NOT_MEASURED = Measure()


class _Reply(NamedTuple):
    """What one agent said: an input, or one choice of an input's response. What the caller sent wins."""

    name: str
    path: str
    sent: AgentInput
    text: str | None
    tokens: Tokens | None
    cost: Cost
    tool_calls: Sequence[ToolCall] = ()
    failure: finish_reasons.Failure | None = None
    cut_short_by: str | None = None
    model: str | None = None
    response_id: str | None = None


class _ReadInput(AgentInput, frozen=True, kw_only=True):
    """An input with what `_read_input` returns for it."""

    read: tuple[Sequence[Completion | None], Tokens | None]


def read_responses(inputs: list[AgentInput]) -> None:
    """Read the responses of a round's inputs in place, which needs no options. `read_round` then does the rest."""
    for index, sent in enumerate(inputs):
        inputs[index] = _ReadInput(**asdict(sent), read=_read_input(sent, f"agents[{index}]."))


def read_round(
    inputs: Sequence[AgentInput], options: ReadingOptions, at: str = "", *, as_voted: bool = False
) -> ParsedRound:
    """Read the agents. `at` is the path of the round, such as `rounds[1].`, where it is part of a larger document.

    With `as_voted`, each `answer` is a stored vote, which counts even if it would be taken for a refusal today.
    """
    return _read(
        inputs, [f"{at}agents[{index}]." for index in range(len(inputs))], f"{at}agents", options, as_voted=as_voted
    )


def read_agent(sent: AgentInput, options: ReadingOptions) -> ParsedRound:
    """Read an agent that posts alone, whose fields are at the top of its document."""
    return _read([sent], [""], "response", options)


def _read(
    inputs: Sequence[AgentInput], paths: Sequence[str], whole: str, options: ReadingOptions, *, as_voted: bool = False
) -> ParsedRound:
    agents, found, warnings, widths = [], dict[str, Answer](), list[RoundWarning](), []
    texts = []
    for reply in _replies(inputs, paths, whole, options):
        sent, own_warnings = reply.sent, list[RoundWarning]()
        answer, error = _answer(reply, options, own_warnings, as_voted=as_voted)
        if answer and answer.key not in found:
            found[answer.key] = replace(answer, source=sent.answer_text or answer.source, spans=())
        measured = _measure(reply, options.top_k, own_warnings)
        agent = _agent(reply, answer, error, measured, options)
        if agent.entropy_source == "surprisal":
            own_warnings.append(RoundWarning("surprisal", reply.name))
        elif sent.entropy is UNSET and agent.entropy is None and error is None:
            own_warnings.append(RoundWarning("no_logprobs", reply.name))
        if sent.warnings is not None:
            # The caller read the reply, and knows more than we do, except whether its `answer` is one.
            unread = [each for each in own_warnings if each.code == "no_answer" and sent.answer]
            own_warnings = [RoundWarning(each.code, reply.name, safe_error(each.detail)) for each in sent.warnings]
            own_warnings += unread
        if width := measured.widths if sent.entropy is UNSET else sent.alternatives:
            widths.append(width)
        agents.append(agent)
        texts.append((sent.answer_text if sent.answer else reply.text) or "")
        warnings += own_warnings
    waived = all(sent.entropy is None for sent in inputs)
    return ParsedRound(tuple(agents), tuple(found.values()), tuple(warnings), waived, tuple(widths), tuple(texts))


def _agent(
    reply: _Reply, answer: Answer | None, error: str | None, measured: Measure, options: ReadingOptions
) -> Agent:
    sent = reply.sent
    entropy, source = measured.entropy, measured.source
    tokens: int | None = measured.tokens
    if sent.entropy is not UNSET:
        entropy, source, tokens = sent.entropy, "given", tokens or None
    return Agent(
        name=reply.name,
        answer=answer.key if answer else None,
        entropy=entropy,
        entropy_source=None if entropy is None else sent.entropy_source or source,
        tokens=tokens if sent.tokens is None else sent.tokens,
        mean_logprob=measured.mean_logprob if sent.mean_logprob is None else sent.mean_logprob,
        model=sent.model or reply.model,
        error=error,
        found_by=(sent.found_by or answer.found_by) if answer else None,
        answer_logprob=_answer_logprob(reply, answer, measured, options) if answer else None,
        signals=sent.signals or None,
        input_tokens=reply.cost.input_tokens,
        output_tokens=reply.cost.output_tokens,
        cost=reply.cost.dollars,
        response_digest=sent.response_digest or _response_digest(reply, answer),
    )


def _response_digest(reply: _Reply, answer: Answer | None) -> str | None:
    if reply.response_id is None or answer is None:
        return None
    return digest((reply.response_id, reply.text, reply.tool_calls, answer.key))


def _replies(
    inputs: Sequence[AgentInput], paths: Sequence[str], whole: str, options: ReadingOptions
) -> Iterator[_Reply]:
    """Yield each agent's reply. For errors, `paths` prefix each input's fields, and `whole` names all the inputs."""
    position, names = 0, set()
    for sent, path in zip(inputs, paths, strict=True):
        completions, own_tokens = sent.read if isinstance(sent, _ReadInput) else _read_input(sent, path)
        if position + len(completions) > MAX_AGENTS:
            raise too_many_agents(whole)
        if len(completions) > 1 and (sent.answer or sent.text is not None):
            raise invalid(
                f"{path}response",
                "has several choices, so one `answer` or `text` would vote several times; "
                "send each choice as an agent of its own",
            )
        if sent.agent is not None:
            if sent.agent in names:
                raise invalid(f"{path}agent", "repeats an earlier agent's name; an agent votes once a round")
            names.add(sent.agent)
        for choice, completion in enumerate(completions):
            own_name = f"{sent.agent}.{choice}" if len(completions) > 1 else sent.agent
            cost = agent_cost(sent, path, completion, choice, len(completions), options.prices)
            reply = _Reply(str(position if sent.agent is None else own_name), path, sent, sent.text, own_tokens, cost)
            yield _with_completion(reply, completion) if completion else reply
            position += 1


def _read_input(sent: AgentInput, path: str) -> tuple[Sequence[Completion | None], Tokens | None]:
    """Return the choices of the input's `response`, and the tokens of its `logprobs`."""
    completions = [None] if sent.response is None else read_response(sent.response, f"{path}response")
    if not sent.logprobs or (len(sent.logprobs) == 4 and bytes(sent.logprobs) == b"null"):
        return completions, None
    tokens = Tokens()
    add_any(tokens, sent.logprobs, f"{path}logprobs")
    return completions, tokens


def _with_completion(reply: _Reply, completion: Completion) -> _Reply:
    reply = reply._replace(
        tokens=completion.tokens if reply.tokens is None else reply.tokens,
        cut_short_by=completion.cut_short_by,
        response_id=completion.id,
        model=completion.model[:MAX_MODEL_CHARS] if completion.model else None,
    )
    if reply.text is not None:
        return reply
    failure = completion.failure or finish_reasons.failure(completion.reason)
    return reply._replace(text=completion.text, tool_calls=completion.tool_calls, failure=failure)


def _answer(
    reply: _Reply, options: ReadingOptions, warnings: list[RoundWarning], *, as_voted: bool
) -> tuple[Answer | None, str | None]:
    """Return the agent's answer, and its error if it failed."""
    sent = reply.sent
    text_limit.spend(len(sent.answer) + len(reply.text or "") + sum(len(call.arguments) for call in reply.tool_calls))
    given = answer_text(sent.answer, f"{reply.path}answer", structured=options.answer_kind == "json")
    if sent.error is not None:
        error = safe_error(sent.error) or "no message"
        warnings.append(RoundWarning("agent_error", reply.name, error))
        return None, error
    if sent.answer:
        if given is None:
            return None, None
        answer = (answers.parse_gold if as_voted else answers.parse)(given, options)
    elif reply.failure:
        code, detail = reply.failure
        warnings.append(RoundWarning(code, reply.name, detail))
        return None, detail or code
    elif reply.text is not None and not reply.tool_calls and (not reply.text or reply.text.isspace()):
        warnings.append(RoundWarning("empty_completion", reply.name))
        return None, None
    else:
        answer = _find(reply, options)
        if reply.cut_short_by:
            warnings.append(RoundWarning("truncated", reply.name, reply.cut_short_by))
    if answer is None:
        warnings.append(RoundWarning("no_answer", reply.name, options.answer_kind))
    return answer, None


def _find(reply: _Reply, options: ReadingOptions) -> Answer | None:
    return answers.find(reply.text or "", options, tool_calls=reply.tool_calls, cut_off=bool(reply.cut_short_by))


def _answer_logprob(reply: _Reply, answer: Answer, measured: Measure, options: ReadingOptions) -> float | None:
    if reply.sent.answer_logprob is not None:
        return reply.sent.answer_logprob
    if reply.tokens is None or not reply.tokens.sequence or measured.oddity or measured.are_logits:
        return None
    # Logprobs that are all 0 are real only if alternatives came too, which a client may have measured and left out.
    if measured.entropy is None and reply.sent.entropy_source != "top_k":
        return None
    found = _find(reply, options) if reply.sent.answer else answer
    if found is None or found.key != answer.key:
        # The caller's answer is not the one that we would find, so only its wording can lead to it.
        return logprob_in_text([Span(span.text) for span in _spans(answer)], reply.text or "", reply.tokens)
    if not reply.tool_calls or found.found_by == "pattern":
        return logprob_in_text(_spans(found), reply.text or "", reply.tokens)
    if len(reply.tool_calls) > 1:
        return None
    call = reply.tool_calls[0]
    if options.answer_kind != "json":
        return logprob_in_call([Span(span.text) for span in _spans(found)], call, reply.tokens, with_name=False)
    values = answers.find(call.arguments, options)
    return logprob_in_call(values.spans, call, reply.tokens, with_name=True) if values else None


def _spans(answer: Answer) -> Sequence[Span]:
    return answer.spans or [Span(answer.source)]


def _measure(reply: _Reply, top_k: int | None, warnings: list[RoundWarning]) -> Measure:
    if (tokens := reply.tokens) is None:
        return _NOT_MEASURED
    measured = measure(tokens, top_k)
    if measured.tokens and reply.sent.entropy is UNSET:
        if measured.oddity:
            warnings.append(RoundWarning("odd_logprobs", reply.name, measured.oddity))
        characters = len(reply.text or "")
        if characters > CHARS_PER_TOKEN * (measured.tokens + 4):
            detail = f"{measured.tokens:,} tokens for {characters:,} characters"
            warnings.append(RoundWarning("low_coverage", reply.name, detail))
        elif len(tokens) > 2 * measured.tokens + 4:
            warnings.append(RoundWarning("low_coverage", reply.name, f"{measured.tokens:,} of {len(tokens):,} tokens"))
    return measured
