"""Numerals, read as exact rationals."""

import decimal
import re
from decimal import Decimal
from fractions import Fraction

from saucepan.answers.units import SCALES

# Past this many digits a number is compared by its digits and exponent, with no arithmetic.
MOST_DIGITS = 1000

_CODES = (
    "USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|RON|TRY|RUB|UAH|BRL|MXN|ARS|CLP|COP|ZAR"
    "|NGN|KES|EGP|AED|SAR|ILS|KRW|TWD|THB|IDR|MYR|PHP|VND|PKR|BDT|RMB|BTC|ETH|RM|Rp|kr"
)
_CURRENCY = rf"(?:(?:[A-Z]{{1,3}}|Mex)?\\?\$|(?:JP|CN)?[£¥￥฿₠-₿]|(?:{_CODES}|Rs\.?)\s?)"
_COMMA = r"(?:,(?:\\!)?|\{,\})"
_SPACE = r"(?:\\,|[\u00a0\u2009\u202f'’_٬])"
# A comma is a decimal mark wherever it cannot separate thousands, and does not stand in a list such as 1,2,3.
_DECIMAL_COMMA = (
    rf"(?<!\d,)(?:[1-9]\d{{0,2}}(?:(?:[.\ ]|{_SPACE})\d{{3}}){{1,8}}+{_COMMA}\d++|0{_COMMA}\d++"
    rf"|\d++{_COMMA}(?:\d\d?+|\d{{4,}}+)(?!\d))(?![.,]\d)"
)
_GROUPED_BY_DOTS = r"[1-9]\d{0,2}\.\d{3}\.\d{3}(?!\.?\d)"
_INTEGER = (
    rf"(?:\d{{1,3}}(?:(?:{_COMMA}|{_SPACE})\d{{3}})++(?!\d)|\d{{1,2}}(?:,\d\d){{1,8}},\d{{3}}(?!\d)"
    r"|\d{1,3}(?:\ \d{3}){1,8}+(?![\d/-])|\d++)"
)
_DECIMAL = rf"(?:{_INTEGER}(?:[.٫]\d++)?|\.\d++)"
_SCALE = "|".join(
    word if len(word) <= 2 and not word.isascii() else rf"{word}\b" for word in sorted(SCALES, key=len, reverse=True)
)
_NUMBER = rf"""
    (?P<sign>[-−–－+]\s?|(?:[Nn]egative|[Mm]inus)\ |负)?(?:(?P<currency>{_CURRENCY})\s?(?P<late_sign>[-−])?)?
    (?P<numeral>
        (?:(?P<whole>\d{{1,20}})\s?)?\\[dt]?frac\s?
            (?:\{{\s?(?P<over>-?{_DECIMAL})\s?\}}|(?P<over_digit>\d))\s?
            (?:\{{\s?(?P<under>-?{_DECIMAL})\s?\}}|(?P<under_digit>\d))
        |(?:(?P<units>\d{{1,20}})\s?)?(?P<vulgar>[¼½¾⅓⅔⅛])
        |(?:(?P<mixed>\d{{1,20}})\ (?=\d{{1,9}}/\d))?
            (?:(?P<continental>{_DECIMAL_COMMA}|{_GROUPED_BY_DOTS})|(?P<value>{_DECIMAL}))
            (?:[eE](?P<power>[-+−]?\d{{1,9}})(?!\d)
            |\s?(?:\\times|\\cdot|[×x*·])\s?10(?:\^[{{(]?(?P<tens>[-+−]?\d{{1,9}})[}})]?|(?P<raised>⁻?[⁰¹²³⁴-⁹]{{1,4}}))
            |\s?[/⁄]\s?(?P<divisor>{_DECIMAL}))?
    )
    (?P<scale>\s?(?i:{_SCALE})|k\b|(?(currency)(?:[KmMB])\b|(?!)))?
"""
NUMBER = re.compile(_NUMBER, re.VERBOSE)
# A dash straight after a word, digit or bracket is a hyphen or a subtraction, and so is one with a space after.
IN_PROSE = re.compile(
    r"(?=[-−–\d.$\\£¥￥฿₠-₿¼½¾⅓⅔⅛nmkA-Z负])(?<![A-Za-z\d^_])(?<!\^\{)"
    rf"(?!(?<=[)\]%])[-−–]|[-−–]\s|(?<=\.)\.|(?<=\d\s)minus){_NUMBER}",
    re.VERBOSE,
)
_SUFFIXES = {"": 0, "k": 3, "m": 6, "b": 9}
_VULGAR = {"¼": (1, 4), "½": (1, 2), "¾": (3, 4), "⅓": (1, 3), "⅔": (2, 3), "⅛": (1, 8)}
_EXPONENT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--")
_SMALL = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen"
_SMALL += "|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split("|"))}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)}
IN_WORDS = re.compile(
    rf"(?:({_TENS})(?:[-\s](one|two|three|four|five|six|seven|eight|nine))?|({_SMALL}))(?![\w'’-])", re.I | re.ASCII
)
_PLAIN = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+|/[1-9]\d*)?", re.ASCII)
_EXACT = decimal.Context(prec=10 * MOST_DIGITS, traps=[decimal.Inexact])


def plain(value: Fraction) -> str:
    """Return `1250.5`, or `1/3` where the decimal does not end."""
    over, under = Decimal(value.numerator), Decimal(value.denominator)
    if pow(10, value.denominator.bit_length(), value.denominator):
        return f"{over:f}/{under:f}"
    return f"{_EXACT.divide(over, under):f}"


def from_plain(text: str) -> Fraction | None:
    """Return the value of what `plain` wrote, or None for any other text."""
    return Fraction(text) if len(text) <= MOST_DIGITS and _PLAIN.fullmatch(text) else None


def with_digits(text: str) -> str:
    """Replace an English number word below 100 at the start of the text by its digits."""
    if (match := IN_WORDS.match(text)) is None:
        return text
    value = sum(_VALUES[word.lower()] for word in match.groups() if word)
    return f"{value}{text[match.end() :]}"


def value_of(match: re.Match[str]) -> str | None:
    """Return the value of a match of `NUMBER` as `plain` writes it, or None if it divides by zero."""
    negative = (match["late_sign"] or match["sign"] or "+")[0] != "+"
    over = match["value"] or match["over"] or match["over_digit"]
    under = match["divisor"] or match["under"] or match["under_digit"]
    if match["continental"]:
        over = match["continental"].replace("\\,", "").replace(".", "").replace(",", ".")
    if match["vulgar"]:
        over, under = map(str, _VULGAR[match["vulgar"]])
    scale = (match["scale"] or "").strip().casefold()
    scale_power = SCALES.get(scale) or _SUFFIXES.get(scale, 0)
    exponent = int((match["power"] or match["tens"] or match["raised"] or "0").translate(_EXPONENT))
    digits, places = _digits(over)
    if not digits.strip("-") and not under:
        return "0"
    if len(digits) + abs(exponent + places) > MOST_DIGITS or len(under or "") > MOST_DIGITS:
        power = exponent + places + scale_power
        return None if under else "-" * negative + digits + (f"e{power}" if power else "")
    value = int(digits.rstrip("-") or 0) * Fraction(10) ** (exponent + places)
    if under:
        digits, places = _digits(under)
        if not digits.strip("-"):
            return None
        value /= int(digits) * Fraction(10) ** places
    value += int(match["whole"] or match["mixed"] or match["units"] or 0)
    return plain((-value if negative else value) * 10**scale_power)


def _digits(number: str) -> tuple[str, int]:
    """Return the significant digits, and the power of ten that they are to be multiplied by."""
    number = re.sub(r"[^\d.-]", "", number.replace("٫", "."))
    if not number.isascii():
        number = number.translate({ord(digit): str(int(digit)) for digit in set(number) if digit.isdecimal()})
    whole, _, fraction = number.partition(".")
    digits = (whole.lstrip("-") + fraction).lstrip("0")
    significant = digits.rstrip("0")
    return "-" * whole.startswith("-") + significant, len(digits) - len(significant) - len(fraction)
