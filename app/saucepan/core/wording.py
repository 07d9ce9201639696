"""Small pieces of sentences."""

import math


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def dollars(amount: float) -> str:
    """Return cents from 10 cents up, and two significant digits below, since a call may cost a hundredth of a cent."""
    digits = 1 - math.floor(math.log10(amount)) if 0 < amount < 0.1 else 2
    return f"${amount:,.{min(digits, 9)}f}"
