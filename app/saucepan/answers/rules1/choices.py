"""Answers of kind `choice`: one letter."""

import re
import unicodedata

from saucepan.answers.rules1.cues import Cue
from saucepan.answers.rules1.markup import unwrap

# Prompts ask for an answer "in the form (X)", and models copy the (X). It is never taken for an option.
_LEAD = (
    r"""(?:[\s:：*_$`"'“,–—-]|\(X\)|\\[(\[]|\\[a-z]{2,8}\s?\{|\{"""
    r"|(?i:option|choice|letter|answer|the(?=\s(?:opt|cho|let)))\b){0,24}+"
)
_LETTER = re.compile(
    rf"{_LEAD}(?:[(\[][\s*]{{0,3}}(?:\\[a-z]{{2,8}}\{{)?(?P<bracketed>[A-Za-z])\}}?[\s*]{{0,3}}[)\]:.,]"
    r"|(?P<bare>[A-Za-z])(?![A-Za-z0-9]|['’.+/-]\w|[+−⁺⁻#♯♭]|\(\w|\s?=))"
)
# After these, "A" and "I" are letters rather than words.
_LINK = re.compile(r"[ \t]{1,3}(?:because|since|as|and|or|which|but|for|given|based|is|not|with|due)\b")
_WORD = re.compile(r"[ \t]{1,3}[\w\"']")
_LOWER_WORD = re.compile(r"[ \t]{1,3}[a-z\d]")
_RIVAL = re.compile(
    r"[\s*)]{0,4}(?:,?\s(?:or|and)\s|/|(?<=,)|,(?=\s))[\s*]{0,3}(?:\([A-Z]\)|[B-HJ]\b)(?!\s(?:is|are|was)\b)"
)
# In "E. coli (B)" and "I, II and III (D)", the first letter begins the option's wording.
_WORDING = re.compile(
    r"(?:\.?\s(?!(?:not|and|but|nor|over|versus|unlike|like)\b)[a-z]{3,20}"
    r"|(?:,?\s(?:and\s)?[IV]{1,4}\b){1,5}(?:\sonly)?),?\s(?:\(option\s|option\s\(|\()([A-J])\)"
)
_BRACKETED = re.compile(r"(?<![\w)])[(\[][*]{0,2}([A-WYZ])[*]{0,2}[)\]]")
# "So it is B) the nucleus", but not a line of a list of the options.
_HALF_BRACKETED = re.compile(r"(?<=[a-z:,] )[*\"]{0,2}([A-J])\)")
_LINE_HEAD = re.compile(r"^[*]{0,2}([A-J])\)", re.MULTILINE)
_BRACKETED_LOWER = re.compile(r"(?<![\w)])\(([a-hj])\)")
_WHOLE = re.compile(r"(?:(?i:option|choice)\s)?[(\[]?\s?([A-Za-z])\s?[)\]]?[.:]?")
_LABELLED = re.compile(r"[*_]{0,2}(?:\(([A-Za-z])\)|([A-Za-z])\)|([A-Z])[.:](?=[*_]{0,2}\s))")
_LISTED = re.compile(r"\n[\s*]{0,4}\(?[A-Za-z][).:]")
_SENTENCE_END = re.compile(r"[.!?;]\s|\n|\s(?:unlike|not|rather than|while|whereas|but|because)\s")
_NONE = re.compile(r"[\s*:(]{0,8}(?:X\)\s)?(?:none|neither)\b", re.IGNORECASE)
_RULED_OUT = re.compile(r"(?<=(?:\bnot|n['’]t)\s)[*]{0,2}\([A-Z]\)")
_DENIAL = re.compile(r"[\s*:]{0,6}(?:not|n't|either|incorrect|wrong)\b", re.IGNORECASE)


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
    if _NONE.match(text):
        return ""
    if _DENIAL.match(text):
        return None
    if (letter := _leading(text)) is not None:
        return letter
    # "The answer is the rhomboid flap (A)."
    letters = set(_BRACKETED.findall(_SENTENCE_END.split(text.lstrip(" \n:*"), 1)[0]))
    if letters:
        return str(letters.pop()) if len(letters) == 1 else ""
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
    text = _RULED_OUT.sub("", text.removesuffix("(X)")).rstrip()
    if identify(text):
        return text
    if (labelled := identify_labelled(text)) and not _LISTED.search(text) and not _BRACKETED.search(text, 3):
        return labelled[0].strip("X")
    for line in (text.rpartition("\n")[2], text.partition("\n")[0]):
        if identify(line) and "X" not in line:
            return line
    letters = _BRACKETED.findall(text) or _HALF_BRACKETED.findall(text) or _BRACKETED_LOWER.findall(text)
    if not letters and len(set(heads := _LINE_HEAD.findall(text))) == 1:
        letters = heads
    return str(letters[-1]) if letters else None


def _leading(text: str) -> str | None:
    """The letter that `text` begins with; empty where it hedges between two."""
    if (match := _LETTER.match(text)) is None:
        return None
    letter, end = match["bracketed"] or match["bare"], match.end()
    if match["bare"] and (wording := _WORDING.match(text, end)):
        return wording[1]
    if match["bare"] and not _LINK.match(text, end):
        is_word = _WORD if letter.islower() else _LOWER_WORD if letter in "AI" else None
        if is_word and is_word.match(text, end):
            return None
    return "" if _RIVAL.match(text, end) else letter
