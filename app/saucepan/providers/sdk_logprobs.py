"""Reading logprobs straight from Python objects.

Logprobs are almost all of a response. `extract` reads each list of them where it is, and leaves one placeholder entry
in a copy of the response. The small rest is then written as JSON, and is validated and read as if it had been posted.
A list that is unusual in any way stays in the copy, so both ways give the same result and the same errors.
"""

import contextlib
import enum
import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from operator import itemgetter
from typing import Any

from saucepan.providers.tokens import Token, Tokens

# The fields that lead from a response to its logprobs. A tool call's arguments are under none of them.
_LEADS_TO_LOGPROBS = frozenset(
    {"choices", "logprobs", "content", "refusal", "reasoning_content", "output", "response", "item", "part"}
    | {"candidates", "logprobs_result", "logprobsResult", "response_metadata", "parts", "provider_details"}
)
# An entry with one of these is not in OpenAI's layout.
_OTHER_LAYOUTS = frozenset(("topLogprobs", "prob", "top_probs", "probs", "logprobs"))
_GEMINI_SDK_FIELDS = ("chosen_candidates", "top_candidates", "log_probability")
_GEMINI_REST_FIELDS = ("chosenCandidates", "topCandidates", "logProbability")
_HAVE_A_JSON_FORM = (str, int, float, tuple, list, enum.Enum, Mapping, Iterator)
# What may differ between chunks that are joined. OpenAI pads each chunk with a random `obfuscation`.
_NO_CHOICES = dict.fromkeys(("choices", "created", "obfuscation"))
_NO_DELTA = dict.fromkeys(("delta", "logprobs"))
_NO_CONTENT = {"content": None}
_MAX_DEPTH = 10
_PLACEHOLDER = "extracted"

# The other fields of a chunk, of its choice and of its delta.
_Rest = tuple[dict[str, Any], dict[str, Any], dict[str, Any]]

_in_use: ContextVar[Sequence[Tokens]] = ContextVar("extracted", default=())


def extract(value: object, extracted: list[Tokens], depth: int = 0) -> object:
    """Return `value` with placeholders for its logprobs, which are added to `extracted`. `value` is not changed."""
    if depth > _MAX_DEPTH:
        return value
    if isinstance(value, list):
        if value and (tokens := _read_entries(value)) is not None:
            return _placeholder(tokens, extracted)
        if value and depth == 0 and "choices" in (fields_of(value[0]) or ()):
            return list(_extract_from_stream(value, extracted))
        return [extract(member, extracted, depth + 1) for member in value]
    if (fields := fields_of(value)) is None:
        return value
    if "top_candidates" in fields or "topCandidates" in fields:
        names = _GEMINI_SDK_FIELDS if "top_candidates" in fields else _GEMINI_REST_FIELDS
        if (tokens := _read_gemini(fields, *names)) is not None:
            return {"content": _placeholder(tokens, extracted)}
    fields = dict(fields)
    for name in _LEADS_TO_LOGPROBS.intersection(fields):
        if (member := fields[name]) is not None and not isinstance(member, str):
            fields[name] = extract(member, extracted, depth + 1)
    return fields


@contextlib.contextmanager
def using(extracted: Sequence[Tokens]) -> Iterator[None]:
    """Resolve placeholders in `extracted` while a response is read. A posted body has none to resolve."""
    previous = _in_use.set(extracted)
    try:
        yield
    finally:
        _in_use.reset(previous)


def resolve(entry: Token) -> Tokens | None:
    """Return the tokens that `entry` stands for, if it is a placeholder."""
    extracted = _in_use.get()
    index = entry.token.get(_PLACEHOLDER) if isinstance(entry.token, dict) else None
    return extracted[index] if isinstance(index, int) and 0 <= index < len(extracted) else None


def fields_of(value: object) -> dict[str, Any] | None:
    """Return a dict itself, or an object's attributes. For a pydantic model this is much faster than `model_dump`."""
    kind: type = type(value)
    if not _is_record(kind):
        return value if isinstance(value, dict) else None
    fields: dict[str, Any] | None = getattr(value, "__dict__", None)
    extra = getattr(value, "__pydantic_extra__", None)
    return fields | extra if extra and fields is not None else fields


@functools.lru_cache(maxsize=256)
def _is_record(kind: type) -> bool:
    return not issubclass(kind, _HAVE_A_JSON_FORM) and "__call__" not in dir(kind) and not is_unset(kind)


def is_unset(kind: type) -> bool:
    """Return whether this is the class of the marker that Mistral's SDK puts in the fields that a reply lacks."""
    return kind.__name__ == "Unset"


def _extract_from_stream(chunks: list[Any], extracted: list[Tokens]) -> Iterator[object]:
    """Yield OpenAI's chunks. Neighbours that differ only in their text and its logprobs are joined into one."""
    for rest, run in itertools.groupby(map(_split_chunk, chunks), key=itemgetter(0)):
        originals, texts, listed = zip(*(parts for _, parts in run), strict=True)
        entries = list(itertools.chain.from_iterable(listed))
        if rest is None or (tokens := _read_entries(entries) if entries else Tokens()) is None:
            yield from (extract(chunk, extracted, 1) for chunk in originals)
            continue
        envelope, choice, delta = rest
        delta = delta | {"content": "".join(texts)}
        logprobs = {"content": _placeholder(tokens, extracted)}
        yield envelope | {"choices": [choice | {"delta": delta, "logprobs": logprobs}]}


def _split_chunk(chunk: object) -> tuple[_Rest | None, tuple[object, str, Sequence[Any]]]:
    """Return a chunk's other fields, which are None unless it is plain text, and the chunk, its text and entries."""
    # A missing or mistyped part raises. Such a chunk is left for the JSON reader, which names the fault.
    fields: Any = fields_of
    try:
        envelope = fields(chunk)
        (only,) = envelope["choices"]
        choice = fields(only)
        delta, logprobs = fields(choice["delta"]), fields(choice.get("logprobs") or {})
        text, entries = delta["content"], logprobs.get("content") or []
    except (AttributeError, KeyError, TypeError, ValueError):
        return None, (chunk, "", ())
    has_call = delta.get("tool_calls") or delta.get("toolCalls") or delta.get("function_call")
    other_logprobs = logprobs | _NO_CONTENT
    if not text or type(text) is not str or type(entries) is not list or has_call or any(other_logprobs.values()):
        return None, (chunk, "", ())
    return (envelope | _NO_CHOICES, choice | _NO_DELTA, delta | _NO_CONTENT), (chunk, text, entries)


def _placeholder(tokens: Tokens, extracted: list[Tokens]) -> list[dict[str, Any]]:
    extracted.append(tokens)
    return [{"token": {_PLACEHOLDER: len(extracted) - 1}}]


def _read_entries(entries: list[Any]) -> Tokens | None:
    """Read a list in OpenAI's layout. Return None if it is anything else."""
    first = fields_of(entries[0])
    if first is None or "logprob" not in first or "top_logprobs" not in first:
        return None
    sequence, rows = [], []
    for fields in map(fields_of, entries):
        if fields is None or not _OTHER_LAYOUTS.isdisjoint(fields):
            return None
        sequence.append(Token(fields.get("token"), fields.get("logprob"), fields.get("bytes")))
        if (row := fields.get("top_logprobs")) is not None and row != []:
            rows.append(row)
    return _as_tokens(sequence, rows, "logprob")


def _read_gemini(fields: dict[str, Any], chosen: str, top: str, logprob: str) -> Tokens | None:
    if fields.keys() - {chosen, top, "log_probability_sum", "logProbabilitySum"}:
        return None
    try:
        sequence = [Token(each.get("token"), each[logprob]) for each in _records(fields[chosen])]
        rows = [each["candidates"] for each in _records(fields[top])]
    except (KeyError, TypeError):
        return None
    return _as_tokens(sequence, rows, logprob)


def _records(values: list[Any]) -> list[dict[str, Any]]:
    return [value if type(value) is dict else vars(value) for value in values]


def _as_tokens(sequence: list[Token], rows: list[Any], name: str) -> Tokens | None:
    """Return the tokens, if every logprob is a number. Each alternative has its logprob under `name`."""
    if not {*map(type, rows)} <= {list}:
        return None
    try:
        if rows and rows[0] and isinstance(rows[0][0], dict):
            alternatives = [each[name] for row in rows for each in row]
        elif name == "logprob":
            alternatives = [each.logprob for row in rows for each in row]
        else:
            alternatives = [getattr(each, name) for row in rows for each in row]
        sampled: list[Any] = [token.logprob for token in sequence]
        types = {*map(type, alternatives), *map(type, sampled)}
        if not types <= {float, int} or not math.isfinite(sum(sampled)):
            return None
        if int in types:
            alternatives, sampled = [*map(float, alternatives)], [*map(float, sampled)]
            sequence = [Token(token.token, value, token.bytes) for token, value in zip(sequence, sampled, strict=True)]
    except (AttributeError, KeyError, OverflowError, TypeError):
        return None
    return Tokens(alternatives, [*map(len, rows)], sampled, sequence)
