"""A completion's tokens and their logprobs, in one form for every provider."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

# Protobuf's JSON, and pydantic's on request, write the values that are not finite as strings.
Logprob = float | Literal["-Infinity", "Infinity", "NaN"] | None


class Token(Struct, gc=False):
    """A sampled token. Its text and bytes are as the provider sent them, and are checked only if they are used."""

    token: Any = None
    logprob: Logprob = None
    bytes: Any = None


@dataclass(slots=True)
class Tokens:
    """A completion's logprobs."""

    # Every position's alternatives, end to end, and how many each position has.
    alternatives: list[Logprob] = field(default_factory=list)
    widths: list[int] = field(default_factory=list)
    # The logprobs of the tokens that were sampled.
    sampled: list[Logprob] = field(default_factory=list)
    # The sampled tokens with their text, in order, where the provider lists them.
    sequence: list[Token] = field(default_factory=list)

    def add_rows(self, rows: Iterable[Sequence[Logprob]]) -> None:
        for row in rows:
            self.alternatives += row
            self.widths.append(len(row))

    def add_sampled(self, tokens: Iterable[Token]) -> None:
        added = list(tokens)
        self.sequence += added
        self.sampled += [token.logprob for token in added]

    def extend(self, other: "Tokens") -> None:
        self.alternatives += other.alternatives
        self.widths += other.widths
        self.sampled += other.sampled
        self.sequence += other.sequence

    def __len__(self) -> int:
        return max(len(self.widths), len(self.sampled))
