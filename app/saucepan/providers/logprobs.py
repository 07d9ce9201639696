"""The layouts of logprobs that several providers share.

The alternatives' text and bytes are most of a body, so the structs do not declare them and they are never built.
"""

import math
from collections.abc import Sequence
from typing import Any

from msgspec import Raw, Struct, field

from saucepan.errors import Invalid
from saucepan.formats.decoding import ABSENT, decode_part
from saucepan.providers import sdk_logprobs
from saucepan.providers.tokens import Logprob, Token, Tokens


class Alternative(Struct, gc=False):
    logprob: Logprob = None


class ProtobufAlternative(Alternative, gc=False):
    """xAI's protobuf dump leaves out a logprob of 0."""

    logprob: Logprob = 0.0


class Probability(Struct, gc=False):
    prob: float | None = None
    tok_str: Any = None


class Entry(Token, gc=False):
    """One position, as OpenAI lists it and as others vary it."""

    bytes: Raw = ABSENT
    top_logprobs: list[Alternative] | None = None
    xai_top: list[ProtobufAlternative] | None = field(default=None, name="topLogprobs")
    # llama.cpp gives plain probabilities with post_sampling_probs, and gave `probs` until 2024.
    prob: float | None = None
    top_probs: list[Probability] | None = None
    probs: list[Probability] | None = None
    content: Any = None
    # Cohere's entry is a span of several sampled tokens.
    logprobs: list[Logprob] | None = None
    text: Any = None


class TgiToken(Alternative, gc=False):
    text: str | None = None
    special: bool | None = None

    def as_token(self) -> Token:
        return Token("" if self.special else self.text, self.logprob)


class Candidate(Struct, gc=False):
    camel: Logprob = field(default=None, name="logProbability")
    log_probability: Logprob = None


class ChosenCandidate(Candidate, gc=False):
    token: Any = None


class Candidates(Struct, gc=False):
    candidates: list[Candidate] | None = None


Row = dict[str, Logprob | Alternative] | list[Logprob | Alternative] | None


class Logprobs(Struct, gc=False):
    """A provider's logprobs object. Each provider fills a few of the fields."""

    # OpenAI chat, and DeepSeek's thinking.
    reasoning_content: list[Entry | None] | None = None
    content: list[Entry | None] | None = None
    refusal: list[Entry | None] | None = None
    # The parallel arrays of OpenAI legacy and Together.
    token_logprobs: list[Logprob] | None = None
    top_logprobs: list[Row] | dict[str, Logprob] | None = None
    # Gemini, in both spellings.
    chosen_camel: list[ChosenCandidate] | None = field(default=None, name="chosenCandidates")
    top_camel: list[Candidates] | None = field(default=None, name="topCandidates")
    chosen_candidates: list[ChosenCandidate] | None = None
    top_candidates: list[Candidates] | None = None
    # TGI's details. Under the same name, the parallel arrays hold the tokens' text.
    tokens: list[TgiToken | str | int | None] | None = None
    top_tokens: list[list[Alternative]] | None = None
    # SGLang's meta_info: triples of logprob, id and text.
    output_token_logprobs: list[tuple[Logprob, Raw, Any]] | None = None
    output_top_logprobs: list[list[tuple[Logprob, Raw, Raw]] | None] | None = None


Listed = list[Entry | list[Logprob | Alternative] | Logprob]


def add_entries(tokens: Tokens, entries: Sequence[Entry | None]) -> None:
    rows, sampled, sequence = [], tokens.sampled, tokens.sequence
    for entry in entries:
        if entry is None:
            continue
        if row := entry.top_logprobs or entry.xai_top:
            rows.append(row)
        elif probabilities := entry.top_probs or entry.probs:
            tokens.add_rows([[_log(each.prob) for each in probabilities]])
        if entry.logprob is None or entry.logprobs:
            _add_variant(tokens, entry)
        else:
            sampled.append(entry.logprob)
            sequence.append(entry)
    tokens.alternatives += [alternative.logprob for row in rows for alternative in row]
    tokens.widths += map(len, rows)


def _add_variant(tokens: Tokens, entry: Entry) -> None:
    """Add the sampled token of an entry that does not have OpenAI's `logprob`."""
    if entry.logprobs:
        tokens.sampled += entry.logprobs
        numbers = [each for each in entry.logprobs if isinstance(each, float)]
        tokens.sequence.append(Token(entry.text, sum(numbers) if len(numbers) == len(entry.logprobs) else None))
    elif entry.prob is not None or entry.xai_top:
        tokens.add_sampled([Token(entry.token, 0.0 if entry.xai_top else _log(entry.prob), entry.bytes)])
    elif entry.probs:
        own = next((each.prob for each in entry.probs if each.tok_str == entry.content), None)
        tokens.sequence.append(Token(entry.content, _log(own)))
    elif (own_tokens := sdk_logprobs.resolve(entry)) is not None:
        tokens.extend(own_tokens)
    else:
        tokens.sequence.append(entry)


def add_object(tokens: Tokens, logprobs: Logprobs) -> None:
    for entries in (logprobs.reasoning_content, logprobs.content, logprobs.refusal):
        if entries:
            add_entries(tokens, entries)
    if logprobs.token_logprobs:
        tokens.sampled += logprobs.token_logprobs
        if logprobs.tokens and len(logprobs.tokens) == len(logprobs.token_logprobs):
            tokens.sequence += map(Token, logprobs.tokens, logprobs.token_logprobs)
    if top := logprobs.top_logprobs:
        tokens.add_rows([list(top.values())] if isinstance(top, dict) else map(row_values, top))
    if chosen := logprobs.chosen_camel or logprobs.chosen_candidates:
        tokens.add_sampled(map(Token, [each.token for each in chosen], _gemini(chosen)))
    if positions := logprobs.top_camel or logprobs.top_candidates:
        tokens.add_rows(_gemini(position.candidates or ()) for position in positions)
    if logprobs.tokens:
        tokens.add_sampled(token.as_token() for token in logprobs.tokens if isinstance(token, TgiToken))
    if logprobs.top_tokens:
        tokens.add_rows([token.logprob for token in row] for row in logprobs.top_tokens)
    if logprobs.output_token_logprobs:
        tokens.add_sampled(Token(text, logprob) for logprob, _, text in logprobs.output_token_logprobs)
    if logprobs.output_top_logprobs:
        tokens.add_rows([triple[0] for triple in row or ()] for row in logprobs.output_top_logprobs)


def add_any(tokens: Tokens, raw: Raw, path: str) -> None:
    """Add logprobs that may have any of the layouts."""
    if not raw:
        return
    before = len(tokens)
    try:
        value: Any = decode_part(raw, Logprobs | Listed | None, path)
    except Invalid as error:
        # A map from token to logprob is not an entry, but one of its tokens can be an entry's field name.
        if not _add_maps(tokens, raw, path):
            raise error from None
        return
    if isinstance(value, Logprobs):
        add_object(tokens, value)
    elif value:
        _add_listed(tokens, value)
        if len(tokens) == before:
            _add_maps(tokens, raw, path)


def row_values(row: Row) -> list[Logprob]:
    members = row.values() if isinstance(row, dict) else row or ()
    return [member.logprob if isinstance(member, Alternative) else member for member in members]


def _add_listed(tokens: Tokens, positions: Listed) -> None:
    add_entries(tokens, [position for position in positions if isinstance(position, Entry)])
    rows = [row_values(position) for position in positions if isinstance(position, list)]
    tokens.add_rows(rows)
    tokens.sampled += [position for position in positions if isinstance(position, float)]
    if rows and max(map(len, rows)) == 1:
        # One value a token is what a caller has when only the sampled tokens' logprobs came.
        tokens.sampled += [row[0] for row in rows if row]


def _add_maps(tokens: Tokens, raw: Raw, path: str) -> bool:
    try:
        tokens.add_rows(map(row_values, decode_part(raw, list[Row], path)))
    except Invalid:
        return False
    return True


def _gemini(candidates: Sequence[Candidate]) -> list[Logprob]:
    return [each.log_probability if each.camel is None else each.camel for each in candidates]


def _log(probability: float | None) -> float | None:
    return math.log(probability) if probability and probability > 0 else None
