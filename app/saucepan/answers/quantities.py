"""Numbers with their units, and lists, ranges and bounds of them."""

import math
import re
from typing import NamedTuple

from saucepan.answers import numbers, units
from saucepan.answers.markup import unwrap, without_bold
from saucepan.answers.values import Identity

MOST_UNIT_CHARS = 60
MOST_MEMBERS = 200

APPROXIMATELY = (
    r"(?:(?:approximately|approx\.?|about|around|roughly|exactly|precisely|equal\sto|a\stotal\sof|etwa|ca\.|environ"
    r"|aproximadamente|примерно|около)\s|(?:[≈~约]|\\approx|大约)\s?)"
)
_BOUNDS_BEFORE = {
    "at least": r"at\sleast|no\s(?:less|fewer)\sthan|a\sminimum\sof|>=|≥|\\geq?|mindestens|au\smoins|al\smenos"
    r"|не\sменее|至少",
    "at most": r"at\smost|no\smore\sthan|up\sto|a\smaximum\sof|<=|≤|\\leq?|höchstens|bis\szu|au\splus|hasta|не\sболее"
    r"|最多|至多",
    "more than": r"(?:more|greater|higher|larger)\sthan|over|above|>|mehr\sals|über|plus\sde|más\sde|mais\sde|более"
    r"|больше|超过|大于",
    "less than": r"(?:less|fewer|lower|smaller)\sthan|under|below|<|weniger\sals|unter|moins\sde|menos\sde|менее"
    r"|меньше|小于|少于",
    "a decrease of": r"an?\s(?:decrease|drop|reduction|loss)\sof|(?:net\s)?(?:loss|deficit|decrease):",
    "nearly": r"nearly|almost",
    "±": r"±|\\pm|\+/-",
}
_BOUNDS_AFTER = {
    "at least": r"\+|\s(?:or|and)\s(?:more|above|over|higher|greater|up|older)|\sat\sleast|\sminimum",
    "at most": r"\s(?:or|and)\s(?:less|fewer|below|under|lower|younger)|\sat\smost|\smax(?:imum)?",
}
BOUND_BEFORE = "|".join(_BOUNDS_BEFORE.values())
BOUND_AFTER = "|".join(_BOUNDS_AFTER.values())
_BEFORE = re.compile("(?:" + "|".join(f"({each})" for each in _BOUNDS_BEFORE.values()) + r")\s?", re.IGNORECASE)
_AFTER = re.compile("(?:" + "|".join(f"({each})" for each in _BOUNDS_AFTER.values()) + r")\Z", re.IGNORECASE)
_APPROXIMATELY = re.compile(APPROXIMATELY, re.IGNORECASE)
RANGE = r"\s?[-–—~～]\s?|\s(?:to|through|bis|à)\s|[到至]"
LIST = r"[,;]?\s(?:and|&|und|et|y|и)\s|[,;，、；]\s?|\s?\n\s?|[和と]"
_SEPARATOR = re.compile(rf"(?:(?P<range>{RANGE})|{LIST})(?=[-−$€£]{{0,2}}\.?\d)")
_BETWEEN = re.compile(r"(?:between|from|zwischen|entre)\s", re.IGNORECASE)
_RATING = re.compile(r"\A([\s:*\[]{0,8}\d{1,4}(?:[.,]\d{1,2})?)[*\]]{0,2}\s?/\s?(?=\d)")
# Accountants write a negative amount in brackets. In running text, ($5) may be only an aside.
_LOSS = re.compile(
    r"([$€£¥₹])\s?\((\d[\d,.]{0,30}+\s?\w{0,9})\)"
    r"|\A[\s:*]{0,6}\(([$€£¥₹]?)((?<=[$€£¥₹])\d[\d,.]{0,30}+\s?\w{0,9}|\d{1,3}(?:,\d{3})+(?:\.\d+)?|[\d.]{1,20}%)\)"
)
_OUT_OF = re.compile(r"(\sout\sof\s\d{1,4})(?:\s(?:stars|points|marks))?")
# Words after a quantity that add nothing to it.
_HARMLESS = re.compile(
    r"(?:,?\s(?:in\s(?:total|all)|total|altogether|overall|exactly|left(?:\sover)?|remaining|insgesamt|en\stout"
    r"|au\stotal|en\stotal)|\s?(?:です|になります)|입니다|\s\((?:approx(?:imately|\.)?|rounded)\))\Z"
)
_POSITIVE = re.compile(r"\s(?:more(?!\s(?:or|than))|additional|extra|increase|profit|gain|chance)\b")
_LATEX_TEXT = re.compile(r"\\(?:text|mathrm|mbox|textrm)\s?\{([^{}]{0,60})\}")
_LATEX_SPACE = re.compile(r"\\[,;! ]|~")
_LATEX_DEGREE = re.compile(r"\^\s?(?:\{\\circ\}|\\circ)\s?|°\s(?=[CF]\b)")
_WORD = r"(?:[^\W\d_⁰¹²³⁴-⁹]|[\u0900-\u0e7f%％‰°€£$¢¥₹₩₽℃℉])++(?:\^\{?-?\d\}?|⁻?[¹²³]|(?<=m)[23]\b)?\.?"
_WORDS = re.compile(rf"/?{_WORD}(?:(?:\s?/\s?|[\s·-]){_WORD}){{0,5}}")
# A unit ends before any of these words.
STOP_WORDS = (
    r"(?:in|on|at|of|for|to|from|by|with|as|and|but|so|the|this|that|these|those|which|who|when|while|since|because"
    r"|than|then|now|is|are|was|were|be|been|has|have|had|will|would|can|do|does|did|it|its|he|she|they|we|i|you|his"
    r"|her|their|there|here|remains?|remaining|left|total|altogether|overall|today|again|too|still|into|during|based|without"
    r"|en|au|im|insgesamt|ist|sind|und|et|y|de|для|в|и)"
)
_STOP_WORD = re.compile(rf"(?:\A|\s){STOP_WORDS}(?:\s|\Z)")


class Quantity(NamedTuple):
    """`is_plain` is false where the words after the number say more than its unit does, as in "20% less"."""

    value: str
    unit: str
    is_plain: bool

    @property
    def shown(self) -> str:
        if self.unit in ("$", "€", "£", "¥", "₹"):
            return f"-{self.unit}{self.value[1:]}" if self.value[0] == "-" else self.unit + self.value
        is_singular = (
            self.value == "1" and self.unit.endswith("s") and units.canonical_unit(self.unit[:-1]) == self.unit
        )
        unit = self.unit[:-1] if is_singular else self.unit
        return self.value + (unit if unit in ("", "%", "°") else f" {unit}")


def identify(text: str, *, is_number: bool) -> Identity | None:
    """Read a quantity, or a list, range or bound of quantities.

    With `is_number` the answer is declared to be a number, so leading zeros do not count, any a/b is a fraction, and
    any word can be a unit.
    """
    if text.isascii() and text.isdigit() and text[0] != "0" and len(text) < numbers.MOST_DIGITS // 2:
        return Identity(text, text)
    text = without_bold(unwrap(text)).removesuffix(".").removesuffix("。")
    if re.search("[$€£¥₹%]", text):
        text = with_loss_signed(text)
    if approximately := _APPROXIMATELY.match(text):
        text = text[approximately.end() :]
    text = _HARMLESS.sub("", text) if len(text) < 200 else text
    bound = ""
    if before := _BEFORE.match(text):
        bound, text = list(_BOUNDS_BEFORE)[(before.lastindex or 1) - 1], text[before.end() :]
    elif after := _AFTER.search(text, max(len(text) - 20, 0)):
        bound, text = list(_BOUNDS_AFTER)[(after.lastindex or 1) - 1], text[: after.start()]
    if (one := quantity(numbers.with_digits(text), is_number=is_number)) is None:
        several = None if bound else _several(text, is_number=is_number)
        return Identity(several, several) if several else None
    if bound or not one.is_plain:
        whole = f"{bound} {one.shown}".lstrip()
        return Identity(whole, whole) if bound or is_number else None
    return Identity(one.value, one.shown, one.unit)


def quantity(text: str, *, is_number: bool) -> Quantity | None:
    """Read one number and the words after it."""
    if (match := numbers.NUMBER.match(text)) is None or len(text) - match.end() > MOST_UNIT_CHARS:
        return None
    if not is_number and (re.match(r"0\d", match["numeral"]) or not _is_in_lowest_terms(match)):
        return None
    if (value := numbers.value_of(match)) is None:
        return None
    rest = text[match.end() :]
    currency = (match["currency"] or "").replace("\\", "").strip()
    currency = units.canonical_unit(currency) or currency
    if not rest:
        return Quantity(value, currency, True)
    if not currency and (scale := _OUT_OF.fullmatch(rest)):
        return Quantity(value, scale[1].strip(), True)
    rest = without_latex(rest).rstrip(" .")
    if is_number:
        # A bare number is positive, so "2 more hours" is 2 hours, and "2 fewer hours" is not.
        rest = _POSITIVE.sub("", rest)
    words = re.sub(r"/\((.*)\)", r"/\1", rest.strip(" -"))
    if not words:
        return Quantity(value, currency, True) if not rest else None
    known = units.canonical_unit(words)
    is_attached = rest[0].isascii() and rest[0].isalpha()
    # "2xy" is a product, "1990s" a decade, and "5K" or "5M" may be thousands or millions.
    if is_attached and (not known or words in ("K", "A", "C", "F") or (words == "s" and value.endswith("0"))):
        return Quantity(value, words, False) if is_number and words in ("K", "M", "B", "am", "pm") else None
    if not _WORDS.fullmatch(words):
        return None
    if currency:
        if known and (known == currency or (currency == "$" and known in ("CAD", "AUD", "NZD", "SGD", "HKD", "MXN"))):
            return Quantity(value, known, True)
        words = f"{currency} {words}"
        known = units.canonical_unit(words)
    if known:
        return Quantity(value, known, True)
    is_plain = not units.is_qualifier(words) and words not in ("M", "B", "k", "i", "e", "x", "π")
    if not is_number:
        is_plain = is_plain and not _STOP_WORD.search(words) and units.is_counted(words, singular=value == "1")
    return Quantity(value, units.unit_of_words(words), is_plain)


def with_loss_signed(text: str) -> str:
    """Spell an amount in brackets, such as $(2,300), with a minus sign."""
    return _LOSS.sub(r"-\1\2\3\4", text) if "(" in text else text


def as_rating(text: str) -> str:
    """Spell a leading 7/10 as "7 out of 10", so that it is not read as a fraction."""
    return _RATING.sub(r"\1 out of ", text, count=1)


def without_latex(unit: str) -> str:
    if "\\" not in unit and "°" not in unit:
        return unit
    unit = _LATEX_SPACE.sub(" ", _LATEX_TEXT.sub(r" \1", unit)).replace("\\%", "%").replace("\\$", "$")
    return _LATEX_DEGREE.sub("°", re.sub(r"\s+", " ", unit))


def _is_in_lowest_terms(number: re.Match[str]) -> bool:
    """Return false for a pair such as 120/80, which is a blood pressure or a score rather than a fraction."""
    over, under = number["value"] or "", number["divisor"]
    return not under or (
        over.isdecimal() and under.isdecimal() and len(over + under) < 40 and math.gcd(int(over), int(under)) == 1
    )


def _several(text: str, *, is_number: bool) -> str | None:
    """Return a list or a range in one spelling. The order of a list is kept, since it may matter."""
    between = _BETWEEN.match(text)
    position, members, is_range = between.end() if between else 0, list[Quantity](), bool(between)
    while len(members) < MOST_MEMBERS:
        if (number := numbers.NUMBER.match(text, position)) is None:
            return None
        separator = _SEPARATOR.search(text, number.end(), number.end() + MOST_UNIT_CHARS)
        end = separator.start() if separator else len(text)
        if (member := quantity(text[position:end], is_number=is_number)) is None:
            return None
        members.append(member)
        if separator is None:
            break
        position, is_range = separator.end(), is_range or bool(separator["range"])
    else:
        return None
    if len(members) < 2 or (is_range and len(members) > 2) or not (is_number or all(m.is_plain for m in members)):
        return None
    return (" to " if is_range else ", ").join(member.shown for member in members)
