"""Answers of kind `choice`: one letter."""

import re
import unicodedata

from saucepan.reading.answers.cues import Cue
from saucepan.reading.answers.markup import unwrap

_LEAD = r"""(?:[\s:：*_$`"'“,–—-]|\\[(\[]|\\[a-z]{2,8}\s?\{|\{|(?i:option|choice|letter|answer|the(?=\s(?:opt|cho|let)))\b){0,24}"""
_LETTER = re.compile(
    rf"{_LEAD}(?:[(\[][\s*]{{0,3}}(?:\\[a-z]{{2,8}}\{{)?(?P<bracketed>[A-Za-z])\}}?[\s*]{{0,3}}[)\]:.,]"
    r"|(?P<bare>[A-Za-z])(?![A-Za-z0-9]|['’.+/-]\w|\+|\(\w))"
)
# After these, "A" and "I" are letters rather than words.
_LINK = re.compile(r"[ \t]{1,3}(?:because|since|as|and|or|which|but|for|given|based|is|not|with|due)\b")
_WORD = re.compile(r"[ \t]{1,3}[\w\"']")
_LOWER_WORD = re.compile(r"[ \t]{1,3}[a-z\d]")
_RIVAL = re.compile(r"[\s*)]{0,4}(?:,?\s(?:or|and)\s|/)[\s*]{0,3}(?:\([A-Z]\)|[B-HJ]\b)(?!\s(?:is|are|was)\b)")
_BRACKETED = re.compile(r"(?<![\w)])[(\[][*]{0,2}([A-Z])[*]{0,2}[)\]]")
_BRACKETED_LOWER = re.compile(r"(?<![\w)])\(([a-hj])\)")
_WHOLE = re.compile(r"(?:(?i:option|choice)\s)?[(\[]?\s?([A-Za-z])\s?[)\]]?[.:]?")
_LABELLED = re.compile(r"[*_]{0,2}(?:\(([A-Za-z])\)|([A-Za-z])\)|([A-Z])[.:](?=[*_]{0,2}\s))")
_LISTED = re.compile(r"\n[\s*]{0,4}\(?[A-Za-z][).:]")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_DENIAL = re.compile(r"[\s*:]{0,6}(?:not|n't|neither|none|either|incorrect|wrong)\b", re.IGNORECASE)


def identify(text: str) -> tuple[str, str] | None:
    """A letter alone, in any wrapping."""
    if len(text) > 100:
        return None
    whole = _WHOLE.fullmatch(unicodedata.normalize("NFKC", unwrap(text)))
    return (whole[1].upper(),) * 2 if whole else None


def identify_labelled(text: str) -> tuple[str, str] | None:
    """A letter, perhaps followed by its option's wording."""
    if labelled := _LABELLED.match(text.lstrip()):
        text = labelled[labelled.lastindex or 0]
    return identify(text)


def at_cue(cue: Cue) -> str | None:
    text = unicodedata.normalize("NFKC", cue.text[:300])
    if _DENIAL.match(text):
        return None
    if (letter := _leading(text)) is not None:
        return letter
    # "The answer is the rhomboid flap (A)."
    letters = set(_BRACKETED.findall(_SENTENCE_END.split(text.lstrip(" \n:*"), 1)[0]))
    if len(letters) == 1:
        return str(letters.pop())
    return "" if cue.form == "enclosed" and not text.strip() else None


def standing_alone(cue: Cue) -> str | None:
    """The letter at a cue, for `auto`, where "C major" and "x = 3" are not letters."""
    match = _LETTER.match(cue.text)
    if match and match["bare"]:
        rest = cue.text[match.end() :]
        if not _LINK.match(rest) and re.match(r"\s{0,3}[=^<>]|[ \t]{1,3}[\w+*/-]|[.] [A-Z]\.", rest):
            return None
    return _leading(cue.text)


def uncued(text: str) -> str | None:
    if identify(text):
        return text
    if (labelled := identify_labelled(text)) and not _LISTED.search(text) and not _BRACKETED.search(text, 3):
        return labelled[0]
    for line in (text.rpartition("\n")[2], text.partition("\n")[0]):
        if identify(line):
            return line
    for pattern in (_BRACKETED, _BRACKETED_LOWER):
        if letters := pattern.findall(text):
            return str(letters[-1])
    return None


def _leading(text: str) -> str | None:
    """The letter that `text` begins with; empty where it hedges between two."""
    if (match := _LETTER.match(text)) is None:
        return None
    letter, end = match["bracketed"] or match["bare"], match.end()
    if match["bare"] and not _LINK.match(text, end):
        is_word = _WORD if letter.islower() else _LOWER_WORD if letter in "AI" else None
        if is_word and is_word.match(text, end):
            return None
    return "" if _RIVAL.match(text, end) else letter
