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
# What follows "the answer is" can be a remark on the answer rather than the answer.
_REMARK = re.compile(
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
    return Identity(key, shown) if key else None


def text_key(text: str) -> str:
    """Return the text with its case, spacing, last full stop and spelling of units made uniform."""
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
    return key[:-1].rstrip() if key.endswith(".") or is_exclamation else key


def at_cue(cue: Cue) -> str | None:
    return answer_at(cue, lambda text: False)


def answer_at(cue: Cue, is_atomic: clauses.AtomicTest) -> str | None:
    """Return the answer at a cue, or None if only a remark on the answer follows."""
    if cue.form == "option":
        return None
    if cue.is_delimited:
        return cue.text.strip() if cue.form == "field" else unwrap(cue.text)
    announcement = _ANNOUNCEMENT.match(cue.text)
    answer = clauses.answer_at(cue.text[announcement.end() :] if announcement else cue.text, is_atomic)
    if not answer or answer.endswith((":", "?")) or (not cue.is_label and _REMARK.match(answer)):
        return None
    return unwrap(answer)


def uncued(text: str) -> str | None:
    return clauses.yes_or_no(text) or text


def spans(found: Found) -> tuple[Span, ...]:
    answer = unwrap(found.text)
    return (Span(clauses.yes_or_no(answer) or answer.removesuffix(".")),)


def _leading_unit(words: str) -> tuple[str, str] | None:
    """Return the unit that the words begin with, as written and as a symbol, whose case counts: 5 mW is not 5 MW."""
    parts = words.split()
    spellings = (" ".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next(((written, symbol) for written in spellings if (symbol := units.canonical_unit(written))), None)


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else _normalise(text.casefold())


def _normalise(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
