"""Exact arithmetic on formulas that are made of numbers alone, such as `\\frac{2^{10}}{3}`."""

import re
from fractions import Fraction

MOST_CHARS = 400
MOST_BITS = 3000

_TOKEN = re.compile(r"\d+\.?\d*|\.\d+|\\[a-z]+|\*\*|\S", re.ASCII)
_TIMES = ("*", "×", "·", r"\times", r"\cdot")
_DIVIDED = ("/", "÷", r"\div")
_CLOSERS = {"(": ")", "{": "}"}


def evaluate(formula: str) -> Fraction | None:
    """The formula's value, or None unless it is a rational of reasonable size."""
    if len(formula) > MOST_CHARS:
        return None
    parser = _Parser(_TOKEN.findall(formula))
    try:
        value = parser.sum()
    except (ValueError, ZeroDivisionError, IndexError, RecursionError):
        return None
    return None if parser.tokens else value


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens[::-1]

    def take(self, *wanted: str) -> bool:
        found = bool(self.tokens) and self.tokens[-1] in wanted
        if found:
            self.tokens.pop()
        return found

    def sum(self) -> Fraction:
        value = self.product()
        while self.tokens and self.tokens[-1] in ("+", "-"):
            value = _bounded(value + self.product())
        return value

    def product(self) -> Fraction:
        value = self.power()
        while True:
            if self.take(*_TIMES):
                value = _bounded(value * self.power())
            elif self.take(*_DIVIDED):
                value = _bounded(value / self.power())
            else:
                return value

    def power(self) -> Fraction:
        if self.take("-"):
            return -self.power()
        if self.take("+"):
            return self.power()
        base = self.atom()
        if not self.take("^", "**"):
            return base
        exponent = self.power()
        if exponent.denominator != 1 or abs(exponent) * (_bits(base) - 1) > MOST_BITS or base == exponent == 0:
            raise ValueError
        return _bounded(base**exponent.numerator)

    def atom(self) -> Fraction:
        token = self.tokens.pop()
        if token == r"\frac":
            return _bounded(self.atom() / self.atom())
        if token not in _CLOSERS:
            return Fraction(token)
        value = self.sum()
        if not self.take(_CLOSERS[token]):
            raise ValueError
        return value


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _bounded(value: Fraction) -> Fraction:
    if _bits(value) > MOST_BITS:
        raise ValueError
    return value
