"""The stated limits, and the constrained types that several documents share."""

from typing import Annotated

from msgspec import Meta

MAX_BODY_BYTES = 128 * 2**20
MAX_AGENTS = 64
MAX_ROUNDS = 100
MAX_METADATA_BYTES = 4096
MAX_METADATA_DEPTH = 32
MAX_PROFILES = 100
MAX_PAGE_BYTES = 16 * 2**20
MAX_ANSWER_CHARS = 1000
MAX_ENTROPY = 10_000

NAME_PATTERN = r"^[A-Za-z0-9._:-]{1,128}$"

# Python's `$` also matches before a final newline; the published pattern has no such quirk.
Name = Annotated[str, Meta(pattern=NAME_PATTERN + r"(?!\n)", extra_json_schema={"pattern": NAME_PATTERN})]
ShortText = Annotated[str, Meta(max_length=256)]
Share = Annotated[float, Meta(ge=0, le=1)]
Entropy = Annotated[float, Meta(ge=0, le=MAX_ENTROPY)]
RoundNumber = Annotated[int, Meta(ge=1, le=MAX_ROUNDS)]
TeamSize = Annotated[int, Meta(ge=1, le=MAX_AGENTS)]
Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
TopK = Annotated[int, Meta(ge=2, le=1_000_000)]
