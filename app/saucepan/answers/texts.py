"""Answers in words."""

import re
import unicodedata

from saucepan.answers import clauses, units
from saucepan.answers.markup import unwrap, without_bold
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span

# Unicode normalisation is quadratic in a run of combining marks, so a long text goes a piece at a time.
_PIECE = re.compile(r".{1,200}[\u0300-\u036f\u1161-\u11ff\u3099\u309a\uff9e\uff9f]{0,30}", re.DOTALL)
# NFKC alone would turn 10² into 102, and 1½ into 11/2.
_RAISED = re.compile(r"[⁰¹²³⁴-⁹⁻]+|(?<=\d)[₀-₉¼-¾⅐-⅞]+")
_TYPOGRAPHY = str.maketrans("’‘“”−。", "''\"\"-.", "\u200b\ufeff\u00ad")
_WORDS_AFTER_DIGIT = re.compile(r"(?<=\d)\s?(°?[^\W\d_]{1,14}(?:[ /][^\W\d_]{1,14}){0,2}|[%°$€£])(?![\w'])")
_CURRENCY_FIRST = re.compile(r"(?<!\w)([$€£])(\d(?:[\d,.]{0,30}\d)?)(?![\w$])")
_TOKEN = re.compile(r"[-/\\~.@]{0,3}\w++(?:[-'/\\.@:=]{1,3}\w++)*+")
_WORD = re.compile(r"[^\W\d_]++(?:['-][^\W\d_]++)*+|\d++(?i:st|nd|rd|th)")
_NAME_WITH_FULL_STOP = re.compile(r"(?:[\w-]{1,30} ){0,2}\w{5,30}\.")
_SHORT_WORDS = re.compile(
    "am|an|as|at|be|by|do|go|he|if|in|is|it|me|my|no|of|ok|on|or|so|to|up|us|we|dr|jr|mr|ms|st|da|de|el|ja|la|le|tv|uk"
)
# What follows "the answer is" can be a remark on the answer rather than the answer.
REMARK = re.compile(
    r"(?:not|(?:all\s|both\s)?(?:(?:in)?correct|wrong)|right(?!\s[a-z]{4})"
    r"|accurate|consistent|the\ssame|different|based|supported"
    r"|unchanged|confirmed|given|in\s(?:line|agreement)|a\smatter|(?:un)?clear|also|obtained|rounded"
    r"|either|(?:more|less)(?=\s[a-z])(?!\sthan)|reasonable|helpful|useful|verified|identical|similar|plausible"
    r"|considered|justified|satisfactory|derived|well\b.\w+ed)\b",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(r"\s{0,4}(?:as\sfollows|the\sfollowing)[:.]", re.IGNORECASE)


def identify(text: str) -> Identity | None:
    shown = without_bold(unwrap(text))
    shown = clauses.yes_or_no(shown) or shown
    key = text_key(shown)
    return Identity(key, shown[:-1] if _NAME_WITH_FULL_STOP.fullmatch(shown) else shown) if key else None


def text_key(text: str) -> str:
    """Return the text in one form: its ordinary words' case, its spacing, last full stop and spelling of units."""
    if not text.isascii():
        text = _normalise(_RAISED.sub(lambda raised: ("^" if raised[0][0] in "⁰¹²³⁴⁵⁶⁷⁸⁹⁻" else " ") + raised[0], text))
        text = text.translate(_TYPOGRAPHY)
    text = _CURRENCY_FIRST.sub(r"\2 \1", text) if len(text) > 1 else text
    text, key, position = " ".join(text.split()), "", 0
    for words in _WORDS_AFTER_DIGIT.finditer(text):
        if unit := _leading_unit(words[1]):
            key += f"{_fold(text[position : words.start()])} {unit[1]}"
            position = words.start(1) + len(unit[0])
    key += _fold(text[position:])
    # 5! is a factorial.
    is_exclamation = key.endswith("!") and not re.search(r"(?:\d|\)|\b[a-z])!\Z", key[-3:])
    is_full_stop = key.endswith(".") and not key.endswith(("/.", "/..", " .", " .."))
    return key[:-1].rstrip() if is_full_stop or is_exclamation else key


def answer_at(cue: Cue, is_atomic: clauses.AtomicTest = lambda text: False) -> str | None:
    """Return the answer at a cue, or None if only a remark on the answer follows."""
    if cue.form == "option":
        return None
    if cue.is_delimited:
        return cue.text.strip() if cue.form == "field" else unwrap(cue.text)
    announcement = _ANNOUNCEMENT.match(cue.text)
    answer = clauses.answer_at(cue.text[announcement.end() :] if announcement else cue.text, is_atomic)
    if not answer or answer.endswith((":", "?")) or (not cue.is_label and REMARK.match(answer)):
        return None
    return unwrap(answer)


def spans(found: Found) -> tuple[Span, ...]:
    answer = unwrap(found.text)
    return (Span(clauses.yes_or_no(answer) or answer.removesuffix(".")),)


def _leading_unit(words: str) -> tuple[str, str] | None:
    """Return the unit that the words begin with, as written and as a symbol, whose case counts: 5 mW is not 5 MW."""
    parts = words.split()
    spellings = (" ".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next(((written, symbol) for written in spellings if (symbol := units.canonical_unit(written))), None)


def differ_in_case(first: str, second: str) -> bool:
    """Return whether the texts have an id, a path, a flag or a symbol that they spell in different case."""
    ours, theirs = ({_fold(token) for token in _TOKEN.findall(text)} for text in (first, second))
    return not {token.lower() for token in ours - theirs}.isdisjoint(token.lower() for token in theirs - ours)


def _fold(text: str) -> str:
    folded = _TOKEN.sub(lambda token: token[0].casefold() if _is_ordinary(token[0]) else token[0], text)
    return folded if folded.isascii() else _normalise(folded)


def _is_ordinary(token: str) -> bool:
    """Return whether a token is a word whose case says nothing, unlike `aB3`, `/srv/Data`, `-D` or `Co`."""
    if not _WORD.fullmatch(token):
        return False
    if len(token) == 2 and token.isascii():
        return _SHORT_WORDS.fullmatch(token.lower()) is not None
    return all(part[1:] in (part[1:].lower(), part[1:].upper()) for part in re.split("['-]|(?<=Mc)", token))


def _normalise(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
