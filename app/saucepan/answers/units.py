"""Units and currencies: which spellings are one unit, and which words after a number are no unit at all.

Units are never converted. A word that is not in units.txt is a unit of its own, so leaving one out cannot join answers.
"""

import re
from collections.abc import Collection
from pathlib import Path

from saucepan.answers.dates import MONTHS

_LINES = Path(__file__).with_name("units.txt").read_text(encoding="utf-8").splitlines()
_ENTRIES = [[word.replace("_", " ") for word in line.split()] for line in _LINES if not line.startswith("#")]
_SYMBOLS = {symbol: symbol for symbol, *_ in _ENTRIES}
_SYMBOLS |= {"s": "seconds", "h": "hours", "KB": "kB", "C": "°C", "F": "°F", "Km": "km", "Kg": "kg", "KG": "kg"}
_SPELLINGS = {
    spelling.replace("+", plural): symbol
    for symbol, *spellings in _ENTRIES
    for spelling in [*spellings, *([symbol] if len(symbol) > 3 and symbol.islower() else [])]
    for plural in ("", "s")
}
# A spelling that can mean either of two units. It agrees with one of them while the other is not in play.
_AMBIGUOUS = {"pounds": ("lb", "£"), "¥": ("JPY", "CNY"), "°": ("°C", "°F")}
# So does an amount of money with the one period that others give for it.
_AMBIGUOUS |= {sign: (f"{sign}/months", f"{sign}/years") for sign in "$€£"}
_PER = re.compile(r"\s?/\s?|(?:\A|\s)(?:per|pro|par|por|an?|each|every)\s", re.IGNORECASE)
_POWER = re.compile(r"(?:(sq\.?|square|cubic|cu\.?)\s)?(.+?)(\^\{?[23]\}?|[²³]|(?<=m)[23]|\s(?:squared|cubed))?", re.I)

# The power of ten that each scale word stands for. German and French "Billion" is 10^12, so only English has it here.
SCALES = {
    word: power
    for power, words in {
        2: "hundred 百",
        3: "thousand tausend тысяча тысячи тысяч тыс 千 천",
        4: "万 萬 만",
        5: "lakh lakhs 十万",
        6: "million millions mln mio millionen millón millones milhão milhões milione milioni miljoen "
        "миллион миллиона миллионов млн 百万",
        7: "crore crores 千万",
        8: "亿 億 억",
        9: "billion bn milliarde milliarden mrd milliard milliards miliardo miliardi miljard bilhão bilhões "
        "миллиард миллиарда миллиардов млрд 十亿",
        12: "trillion 万亿",
    }.items()
    for word in words.split()
}
# Words that change what a number says, so that it must not agree with the bare number.
_QUALIFIER = re.compile(
    r"""(?<![^\W\d_])(?:[ap]\.?m|b\.?c\.?e?|a\.?d|ce|(?:north|south)?(?:east|west)|north|south|(?:counter|anti)?clockwise
    |(?:in|de)creas\w{1,3}|reduction|growth|rise|drop|off|more|less|fewer|higher|lower|greater|larger|smaller|faster
    |slower|older|younger|gains?|loss|losses|profit|up|upwards|down|above|below|over|under|before|after|ago|later|earlier
    |max|maximum|minimum|most|least|tops|plus|minus|not|or|if|unless|only|squared|cubed|factorial|pi|sqrt|root|point
    |dozens?|hundreds?|thousands?|grand|half|halves|(?:thir|quarter|four|fif|six|seven|eigh|nin|ten)(?:d|th|h)?s?
    |(?:hundred|thousand)ths?|tiers|mil|mille|mila|mill|\w{0,5}(?:il+[ij]?|ill)(?:[oóöa][nr]|h[ãõ]|yo|ya)\w{0,6}
    |mil+j\w{2,8}
    |tys\w{0,5}|tis[ií]c\w?|tusen|tuhat\w{0,2}|duizend|ezer|bin|ribu|juta|triệu|tỷ|nghìn|ngàn|lacs?|mn|[мбт]р?[иі]л\w{3,9}
    |тис\w{0,4}|oder|ou|mehr|weniger|moins|más|menos|или|более|менее|больше|меньше|uhr|utc|gmt)(?![^\W\d_])
    |[万萬亿億兆千百十만억조천半或]|以[上下内]|未満|[多余餘]\Z|이[상하]|लाख|करोड़|हज़?ार|अरब|مليون|مليار|[أآا]لا?ف|ล้าน|พัน|מיליון|אלף""",
    re.IGNORECASE | re.VERBOSE,
)
_PLURAL = re.compile(r"[a-z]{2,}[^sui\W]s|people|children|\w*men|fish|sheep|deer|teeth|mice|geese|dice|cattle|staff")


def canonical_unit(text: str) -> str | None:
    """Return the symbol of a known unit such as "kilometres per hour", or None."""
    if symbol := _SYMBOLS.get(text) or _SPELLINGS.get(text.lower()):
        return symbol
    parts = [_simple_unit(part) for part in _PER.split(text)]
    if None in parts:
        return None
    joined = "/".join(filter(None, parts))
    return {"km/hours": "km/h"}.get(joined, joined)


def unit_of_words(text: str) -> str:
    """Return a unit's symbol, or any other words in lower case with the known units among them as symbols."""
    return canonical_unit(text) or "/".join(
        _simple_unit(part) or " ".join(_simple_unit(word) or _lower(word) for word in part.split())
        for part in _PER.split(text)
    )


def is_qualifier(words: str) -> bool:
    """Return whether the words change what the number before them says: 12 March, 10 pm, a 20% decrease."""
    return bool(_QUALIFIER.search(words)) or any(word.lower() in MONTHS for word in re.findall(r"\w+", words))


def is_counted(words: str, *, singular: bool) -> bool:
    """Return whether the words are surely things that a number counts, such as "red apples" or "apples per day"."""
    head = _PER.split(words)[0].split()
    if not head or not words.isascii() or not words.islower():
        return False
    return singular or _PLURAL.fullmatch(head[-1]) is not None or canonical_unit(" ".join(head)) is not None


def meant(units: Collection[str]) -> dict[str, str]:
    """Return what each of the units means beside the others: "pounds" is lb where only that is in play."""
    readings = {unit: [each for each in _AMBIGUOUS.get(unit, ()) if each in units] for unit in units}
    return {unit: found[0] if len(found) == 1 else _singular(unit) for unit, found in readings.items()}


def _singular(unit: str) -> str:
    return unit if canonical_unit(unit) or len(unit) < 4 else re.sub(r"(?:e?s|e)\Z", "", re.sub(r"ies\Z", "y", unit))


def _simple_unit(text: str) -> str | None:
    if (match := _POWER.fullmatch(text)) is None:
        return None
    prefix, name, suffix = match.groups("")
    symbol = _SYMBOLS.get(name) or _SPELLINGS.get(name.lower())
    power = (prefix + suffix).lower()
    return symbol and symbol + ("" if not power else "³" if re.search("cu|[3³]", power) else "²")


def _lower(word: str) -> str:
    """A short word may be a symbol, whose case matters."""
    return word if len(word) <= 3 or "İ" in word else word.lower()
