"""Aligning a reply's text with its tokens, to sum the logprobs of the tokens that spell a part of it.

Both sides are compared as UTF-8 bytes, since a token can be half a character. White space is left out of the
comparison, since servers trim it and tokenizers mark it in their own ways.
"""

import binascii
import itertools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from saucepan.providers.tokens import Token

# The start and end of a part of a text, in characters.
Range = tuple[int, int]

# A stop sequence is among the tokens, and not in the text.
MAX_STOP_SEQUENCE_BYTES = 32
MAX_END_TOKEN_BYTES = 48

_WHITE_SPACE = b" \t\r\n"
_WHITE_SPACE_AND_NON_ASCII = _WHITE_SPACE + bytes(range(128, 256))
_SEPARATOR = "\0"
# Half a character, as OpenAI writes it (`\xe2\x80`, or `bytes:\xe2\x80`) and as SentencePiece does (`<0xE2>`).
_ESCAPED_BYTE = re.compile(rb"\\x([0-9a-f]{2})|<0x([0-9A-F]{2})>")
# Byte-level tokenizers write each byte that is not printable as a letter from U+0100 on: `Ġ` is a space.
_UNPRINTABLE_BYTES = (*range(33), *range(127, 161), 173)
_BYTE_PAIR_ALPHABET = dict(enumerate(_UNPRINTABLE_BYTES, 0x100))


class _Spelling(NamedTuple):
    """What the tokens spell without the `ignored` bytes, and where each token ends in it."""

    spelled: bytes
    ends: list[int]
    ignored: bytes


def tokens_that_spell(tokens: Sequence[Token], text: str, ranges: Sequence[Range]) -> list[Token] | None:
    """Return the tokens that spell `ranges` of `text`, which are sorted and do not overlap. None if that is unknown."""
    tried = []
    for spelling in _spellings(tokens, all(text[start:end].isascii() for start, end in ranges)):
        written = _encode(text, spelling.ignored)
        if (offset := _offset_of_whole_text(spelling, written)) is not None:
            return _select(tokens, spelling, offset, text, ranges)
        tried.append((spelling, written))
    for spelling, written in tried:
        if (offset := _offset_of_partial_tokens(spelling, written)) is not None:
            return _select(tokens, spelling, offset, text, ranges)
    return None


def _spellings(tokens: Sequence[Token], ascii_suffices: bool) -> Iterator[_Spelling]:
    """Yield the ways to read the tokens, the most common first."""
    try:
        joined = _SEPARATOR.join([token.token for token in tokens])
    except TypeError:
        return
    if joined.count(_SEPARATOR) != len(tokens) - 1:
        return
    separator = _SEPARATOR.encode()
    yield _spelling(_encode(joined, _WHITE_SPACE).split(separator), _WHITE_SPACE)
    readers: tuple[Callable[[Token], bytes], ...] = (_exact_bytes, _without_markers)
    for read in readers:
        yield _spelling([read(token).translate(None, _WHITE_SPACE) for token in tokens], _WHITE_SPACE)
    if ascii_suffices:
        # Half characters with no `bytes` are lost, but the rest of the text can still be aligned.
        ignored = _WHITE_SPACE_AND_NON_ASCII
        yield _spelling(_encode(joined, ignored).split(separator), ignored)


def _spelling(pieces: list[bytes], ignored: bytes) -> _Spelling:
    return _Spelling(b"".join(pieces), list(itertools.accumulate(map(len, pieces))), ignored)


def _encode(text: str, ignored: bytes = b"") -> bytes:
    return text.encode(errors="surrogatepass").translate(None, ignored)


def _exact_bytes(token: Token) -> bytes:
    """Return the token's `bytes`, which are a list of numbers or base64, or else its text with escapes decoded."""
    try:
        listed = msgspec.json.decode(token.bytes) if isinstance(token.bytes, msgspec.Raw) else token.bytes
        if listed and isinstance(listed, list | bytes | str):
            return binascii.a2b_base64(listed) if isinstance(listed, str) else bytes(listed)
    except (ValueError, TypeError, RecursionError):
        pass
    return _unescape(token.token)


def _unescape(text: str) -> bytes:
    if "\\x" not in text and "<0x" not in text:
        return _encode(text)
    escaped = _encode(text.removeprefix("bytes:"))
    return _ESCAPED_BYTE.sub(lambda match: binascii.a2b_hex(match[1] or match[2]), escaped)


def _without_markers(token: Token) -> bytes:
    """Decode a token that is written as the tokenizer's vocabulary has it."""
    text: str = token.token
    if text.isascii() or "▁" in text:
        return _unescape(text.replace("▁", " "))
    try:
        return text.translate(_BYTE_PAIR_ALPHABET).encode("latin-1")
    except UnicodeEncodeError:
        return _encode(text)


def _offset_of_whole_text(spelling: _Spelling, written: bytes) -> int | None:
    """Return where the text begins in the spelling. Reasoning may come before it, or a stop sequence after it."""
    spelled, body = _without_end_tokens(spelling.spelled), _without_end_tokens(written)
    offset = len(spelled) - len(body)
    if spelled.endswith(body) and (offset == 0 or offset in spelling.ends):
        return offset
    if 0 < offset <= MAX_STOP_SEQUENCE_BYTES and spelled.startswith(body) and spelled.find(body, 1) < 0:
        return 0 if len(body) in spelling.ends else None
    return None


def _offset_of_partial_tokens(spelling: _Spelling, written: bytes) -> int | None:
    """Return the text's offset if the tokens spell only its beginning or only its end."""
    spelled, body = _without_end_tokens(spelling.spelled), _without_end_tokens(written)
    begins, ends = body.startswith(spelled), body.endswith(spelled)
    if begins == ends:
        return None
    return 0 if begins else len(spelled) - len(body)


def _without_end_tokens(spelled: bytes) -> bytes:
    """Remove final tags such as `</s>` and `<|im_end|>`, which a server may list and not show."""
    end = len(spelled)
    while (
        spelled.endswith(b">", 0, end) and (start := spelled.rfind(b"<", max(end - MAX_END_TOKEN_BYTES, 0), end)) >= 0
    ):
        end = start
    return spelled[:end]


def _select(
    tokens: Sequence[Token], spelling: _Spelling, offset: int, text: str, ranges: Sequence[Range]
) -> list[Token] | None:
    chosen: set[int] = set()
    position = 0
    for start, end in ranges:
        offset += len(_encode(text[position:start], spelling.ignored))
        part = _encode(text[start:end], spelling.ignored)
        if not part or offset < 0 or not spelling.spelled.startswith(part, offset):
            return None
        first, last = bisect_right(spelling.ends, offset), bisect_left(spelling.ends, offset + len(part))
        # Some servers show a split character on its last token, and nothing on those before.
        while not text[start].isascii() and first and tokens[first - 1].token == "" and _is_empty(spelling, first - 1):
            first -= 1
        chosen.update(range(first, last + 1))
        offset, position = offset + len(part), end
    return [tokens[index] for index in sorted(chosen)]


def _is_empty(spelling: _Spelling, index: int) -> bool:
    return spelling.ends[index] == (spelling.ends[index - 1] if index else 0)
