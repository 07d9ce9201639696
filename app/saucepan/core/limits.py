"""The stated limits, and the constrained types that several documents share."""

from typing import Annotated

from msgspec import Meta

MAX_BODY_BYTES = 128 * 2**20
MAX_HEADER_BYTES = 64 * 1024
MAX_AGENTS = 64
MAX_ROUNDS = 100
MAX_METADATA_BYTES = 4096
MAX_METADATA_DEPTH = 32
MAX_PROFILES = 100
MAX_PAGE_BYTES = 16 * 2**20
MAX_ANSWER_CHARS = 1000
MAX_ANSWER_TEXT_CHARS = 16_384
MAX_JSON_TEXT_CHARS = 262_144
MAX_JSON_ANSWER_CHARS = 16_384
MAX_JSON_ANSWER_DEPTH = 32
MAX_ENTROPY = 10_000
MAX_QUESTION_CHARS = 8000
MAX_COUNT = 2**31 - 1
MAX_DOLLARS = 1_000_000
MAX_PRICES = 100
MAX_SIGNALS = 8
MAX_OUTCOMES = 20
MAX_GOLD_ANSWERS = 256
MAX_OUTCOME_CHARS = 65_536
MAX_NOTE_CHARS = 2000
MAX_ROUND_SECONDS = 86_400
MAX_WAIT_SECONDS = 60
MAX_SEGMENT_CHARS = 64
# A profile's report tells this many apart in a month.
MAX_SEGMENTS = 100
MAX_REPORT_DAYS = 366
EVENT_DAYS = 3

NAME_PATTERN = r"^[A-Za-z0-9._:-]{1,128}$"

# Python's `$` also matches before a final newline; the published pattern has no such quirk.
Name = Annotated[str, Meta(pattern=NAME_PATTERN + r"(?!\n)", extra_json_schema={"pattern": NAME_PATTERN})]
ShortText = Annotated[str, Meta(max_length=256)]
Share = Annotated[float, Meta(ge=0, le=1)]
Dollars = Annotated[float, Meta(ge=0, le=MAX_DOLLARS)]
Coefficient = Annotated[float, Meta(ge=-1e12, le=1e12)]
Entropy = Annotated[float, Meta(ge=0, le=MAX_ENTROPY)]
RoundNumber = Annotated[int, Meta(ge=1, le=MAX_ROUNDS)]
TeamSize = Annotated[int, Meta(ge=1, le=MAX_AGENTS)]
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
TopK = Annotated[int, Meta(ge=2, le=1_000_000)]
Question = Annotated[str, Meta(max_length=MAX_QUESTION_CHARS)]
Note = Annotated[str, Meta(max_length=MAX_NOTE_CHARS)]
Phrase = Annotated[str, Meta(min_length=1, max_length=MAX_ANSWER_CHARS)]
Phrases = Annotated[tuple[Phrase, ...], Meta(min_length=1, max_length=256)]
AnswerOptions = Phrases | Annotated[dict[Phrase, Phrase], Meta(min_length=1, max_length=256)]
Tolerance = Annotated[float, Meta(ge=0, le=1e300)]
TargetError = Annotated[float, Meta(gt=0, lt=1)]
Logprob = Annotated[float, Meta(ge=-1e9, le=1e-3)]
Signals = Annotated[
    dict[Annotated[str, Meta(min_length=1, max_length=64)], Annotated[float, Meta(ge=-1e12, le=1e12)]],
    Meta(max_length=MAX_SIGNALS),
]
