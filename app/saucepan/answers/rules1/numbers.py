"""Answers of kind `number`: exact rationals, whatever their currency, separators, % or units."""

import decimal
import re
from collections import deque
from decimal import Decimal
from fractions import Fraction

from saucepan.answers.rules1.cues import Cue
from saucepan.answers.rules1.markup import unwrap

# Past this many digits a number is compared by its digits and exponent, with no arithmetic.
MOST_DIGITS = 1000

_CURRENCY = r"(?:(?:US|A|C)?\\?\$|[€£¥₹₩₽]|(?:USD|EUR|GBP|Rs\.?)\s?)"
_SEPARATOR = r"(?:,(?:\\!)?|\{,\}|\\,|[\u00a0\u2009\u202f'_])"
_INTEGER = (
    rf"(?:\d{{1,3}}(?:{_SEPARATOR}\d{{3}})++(?!\d)|\d{{1,2}}(?:,\d\d){{1,8}},\d{{3}}(?!\d)"
    r"|\d{1,3}(?:\ \d{3}){1,8}+(?![\d/-])|\d++)"
)
_DECIMAL = rf"(?:{_INTEGER}(?:\.\d++)?|\.\d++)"
_NUMBER = rf"""
    (?P<sign>[-−–+]\s?|[Nn]egative\ )?(?:(?P<currency>{_CURRENCY})\s?(?P<late_sign>[-−])?)?
    (?:
        (?:(?P<whole>\d{{1,20}})\s?)?\\[dt]?frac\s?
            (?:\{{\s?(?P<over>-?{_DECIMAL})\s?\}}|(?P<over_digit>\d))\s?
            (?:\{{\s?(?P<under>-?{_DECIMAL})\s?\}}|(?P<under_digit>\d))
        |(?P<units>\d{{1,20}})?\s?(?P<vulgar>[¼½¾⅓⅔⅛])
        |(?:(?P<mixed>\d{{1,20}})\ (?=\d{{1,9}}/\d))?(?P<value>{_DECIMAL})
            (?:[eE](?P<power>[-+−]?\d{{1,9}})(?!\d)
            |\s?(?:\\times|\\cdot|[×x*])\s?10\^[{{(]?(?P<tens>[-+−]?\d{{1,9}})[}})]?
            |\s?[/⁄]\s?(?P<divisor>{_DECIMAL}))?
    )
    (?P<scale>\s(?i:thousand|million|billion|trillion)\b|(?(currency)(?:[kKmMB]|bn)\b|(?!)))?
"""
_ONE = re.compile(_NUMBER, re.VERBOSE)
# A dash straight after a word, digit or bracket is a hyphen or a subtraction, and so is one with a space after.
_IN_PROSE = re.compile(
    rf"(?=[-−\d.$\\€£¥₹¼½¾⅓⅔⅛nN])(?<![A-Za-z\d^_])(?<!\^\{{)(?!(?<=[)\]])[-−]|[-−]\s|(?<=\.)\.){_NUMBER}",
    re.VERBOSE,
)
_SHORT_UNITS = r"[kcmn]?m|[km]?g|m?[lL]|m?s|h|hr|ft|in|mi|yd|lb|oz|k?[WJNV]|Hz|[KMGT]B|[CFK]|am|pm"
_NOT_UNITS = "pi|or|and|to|sqrt|plus|minus|times|squared|cubed|over|factorial|hundred|dozen|halves|thirds|quarters"
_UNIT_WORD = rf"(?:(?!(?:{_NOT_UNITS})\b)[^\W\d_]{{3,20}}|{_SHORT_UNITS})\b(?:\^\{{?[23]\}}?|[²³])?"
_UNITS = re.compile(
    r"(?:\s?\\?%|\s?[°º]|\s?\^\s?\{?\\circ\}?|\s?[€£$¢]|\\[,;! ]|~"
    r"|\s?\\(?:text|mathrm|mbox|textrm)\s?\{[^{}\d]{0,40}\}(?:\^\{?[23]\}?)?"
    rf"|[\s/-]?{_UNIT_WORD}){{0,5}}[.!]?"
)
# Words after a number that are part of the answer, where a unit is not: 12 March, 10 pm, a 20% decrease.
QUALIFIER = re.compile(
    r"(?<![a-z\\])(?:[ap]\.?m|bce?|ad|ce|(?:north|south)?(?:east|west)|north|south|(?:counter|anti)?clockwise"
    r"|(?:in|de)creas\w{1,3}|more|less|fewer|higher|lower|gain|loss|profit|up|down|above|below|before|after|ago"
    r"|later|earlier|jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|june|july"
    r"|august|september|october|november|december)(?![a-z])",
    re.IGNORECASE,
)
# "2xyz" is a product, and "12 Angry Men" a name.
_NO_UNIT = re.compile(rf"\A(?!(?:{_SHORT_UNITS}|mph|min|sec|lbs|hrs)\b)[a-z]|(?:\s[A-Z][a-z]{{2,20}}){{2}}")
_ASSIGNMENT = re.compile(r"[A-Za-z]\w{0,10}\s?=\s?")
_LEAD = re.compile(
    r"(?:[\s:：*_`\"'“=≈~({]|\$(?![\d.])|\\[(\[]|\\approx|\\(?:boxed|text|textbf|mathbf)\{|[A-Za-z]\s?="
    r"|(?:approximately|about|around|roughly|exactly|equal\sto|that|a\stotal\sof)\b){0,24}"
)
_WORKING = re.compile(r"[-−+*/×÷x^()\d\s.,$%]{0,200}=\s{0,3}(?=[-−$]{0,2}\d)")
_OPERATOR = re.compile(
    r"\s?(?:[+×÷^√π]|[-−*x]\s?[\d(]|\\(?:sqrt|pi|times|cdot)|!\d|:\d)|\sor\s[-$]?\d|(?<=\d)[a-z]\b(?<![gmshl])"
    r"|[⁰¹²³⁴-⁹⁻]|,\d|\.?\\(?:overline|bar|dot)|\s?(?:h|hours?|minutes?|ft|feet)\s(?:and\s)?\d"
)
# A number that stands in one formula with these is only a piece of its value.
_IRRATIONAL = re.compile(r"[√π]|\\(?:sqrt|pi|overline)(?![a-z])|\d[⁰¹²³⁴-⁹⁻]")
_FIRST_STEP = re.compile(r"[\s:*]{0,8}1[.)]\s[^\n]{8,400}\n(?:[^\n]{0,400}\n){0,8}?\s{0,4}2[.)]\s")
_ENDING = re.compile(r"[*_`$\"'”)}\]\\ ]{0,12}(?:[.!;,](?!\w)|\r?\n|\Z|\(|(?:because|since|as|which)\b)")
_SCALES = {"": 0, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "b": 9, "bn": 9, "trillion": 12}
_VULGAR = {"¼": (1, 4), "½": (1, 2), "¾": (3, 4), "⅓": (1, 3), "⅔": (2, 3), "⅛": (1, 8)}
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_EXACT = decimal.Context(prec=10 * MOST_DIGITS, traps=[decimal.Inexact])


def identify(text: str) -> tuple[str, str] | None:
    """A number alone, with perhaps its units."""
    text = unwrap(text)
    match = _ONE.match(text)
    if match is None or not _UNITS.fullmatch(text, match.end()):
        return None
    written = _written(match)
    return (written, written) if written else None


def identify_quantity(text: str) -> tuple[str, str] | None:
    """Where the answer need not be a number: one, unless the words after it could tell two answers apart."""
    text = unwrap(text)
    match = _ONE.match(text)
    rest = text[match.end() : match.end() + 300] if match else ""
    return None if QUALIFIER.search(rest) or _NO_UNIT.search(rest) else identify(text)


def identify_loosely(text: str) -> tuple[str, str] | None:
    """Where the answer is known to be a number: also `x = 5`, `(5)` and `five`."""
    text = unwrap(text)
    if assignment := _ASSIGNMENT.match(text):
        text = text[assignment.end() :]
    if (word := text[:8].lower().rstrip(".")) in _WORDS:
        text = str(_WORDS.index(word))
    return identify(text[1:-1] if text.startswith("(") and text.endswith(")") else text)


def plain(value: Fraction) -> str:
    """`1250.5`, or `1/3` where the decimal does not end."""
    over, under = Decimal(value.numerator), Decimal(value.denominator)
    if pow(10, value.denominator.bit_length(), value.denominator):
        return f"{over:f}/{under:f}"
    return f"{_EXACT.divide(over, under):f}"


def at_cue(cue: Cue) -> str | None:
    if cue.form == "option" or _FIRST_STEP.match(cue.text):
        return None
    if cue.form == "enclosed" and identify_loosely(cue.text):
        return cue.text
    if match := _leading(re.sub(r"\A[\s:*]{0,6}minus ", "-", cue.text)):
        return "" if _OPERATOR.match(match.string, match.end()) else match[0]
    if (word := re.match(r"[\s:*]{0,6}([a-z]{3,6})(?=[.*]|$)", cue.text)) and word[1] in _WORDS:
        return word[1]
    # "The answer is: she has 12 apples." A sentence with one number can mean no other.
    sentence = re.split(r"[.!?]\s|\n", cue.text[:300].lstrip(" \n:*"), maxsplit=1)[0]
    numbers = [match[0] for match in _IN_PROSE.finditer(sentence)]
    if len(numbers) == 1 and not re.search(r"\b(?:not|no|agents?|steps?|correct|wrong)\b|[\\^√π]", sentence, re.I):
        return numbers[0]
    return "" if cue.form == "enclosed" or _IRRATIONAL.search(sentence) else None


def standing_alone(cue: Cue) -> str | None:
    """The number at a cue, for `auto`, where "3 of the boys" is text."""
    if cue.form == "enclosed" or not (match := _leading(cue.text)):
        return None
    units = _UNITS.match(cue.text, match.end())
    ends = (match.end(), units.end() - units[0].endswith((".", "!"))) if units else (match.end(),)
    if re.match(r",\s?-?\d", cue.text[match.end() :]) or not identify_quantity(cue.text[match.start() : ends[-1]]):
        return None
    return match[0] if any(_ENDING.match(cue.text, end) for end in ends) else None


def uncued(text: str) -> str | None:
    if not (last := deque(_IN_PROSE.finditer(text), 1)):
        return text if len(text) < 10 else None
    start, end = last[0].span()
    word = re.split(r"[\s=]", text[max(start - 40, 0) : start])[-1] + re.split(r"\s", text[end - 1 : end + 40])[0]
    return None if _IRRATIONAL.search(word) else last[0][0]


def _leading(text: str) -> re.Match[str] | None:
    """The number that `text` begins with, or the result of the sum that it begins with."""
    lead = _LEAD.match(text)
    start = lead.end() if lead else 0
    while working := _WORKING.match(text, start, start + 300):
        if re.search(r"[.,]\s|\n", working[0]):
            break
        start = working.end()
    return _ONE.match(text, start)


def _written(match: re.Match[str]) -> str | None:
    negative = (match["late_sign"] or match["sign"] or "+")[0] != "+"
    over = match["value"] or match["over"] or match["over_digit"]
    under = match["divisor"] or match["under"] or match["under_digit"]
    if match["vulgar"]:
        over, under = map(str, _VULGAR[match["vulgar"]])
    scale = (match["scale"] or "").strip().casefold()
    exponent = int((match["power"] or match["tens"] or "0").replace("−", "-")) + _SCALES[scale]
    digits, places = _digits(over)
    if not digits.strip("-") and not under:
        return "0"
    if len(digits) + abs(exponent + places) > MOST_DIGITS or len(under or "") > MOST_DIGITS:
        return None if under else _huge("-" * negative + digits, exponent + places)
    value = int(digits.rstrip("-") or 0) * Fraction(10) ** (exponent + places)
    if under:
        digits, places = _digits(under)
        if not digits.strip("-"):
            return None
        value /= int(digits) * Fraction(10) ** places
    value += int(match["whole"] or match["mixed"] or match["units"] or 0)
    return plain(-value if negative else value)


def _digits(number: str) -> tuple[str, int]:
    """The significant digits, and the power of ten that they are to be multiplied by."""
    number = re.sub(r"[^\d.-]", "", number)
    if not number.isascii():
        number = number.translate({ord(digit): str(int(digit)) for digit in set(number) if digit.isdecimal()})
    whole, _, fraction = number.partition(".")
    digits = (whole.lstrip("-") + fraction).lstrip("0")
    significant = digits.rstrip("0")
    return "-" * whole.startswith("-") + significant, len(digits) - len(significant) - len(fraction)


def _huge(digits: str, exponent: int) -> str:
    return f"{digits}e{exponent}" if exponent else digits
