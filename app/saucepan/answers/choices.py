"""Answers that are the letter of an option, or the letters of several."""

import re
import unicodedata
from collections import deque

from saucepan.answers import clauses, conclusions
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span

# Prompts ask for an answer "in the form (X)", and models copy the (X). It is never taken for an option.
_LEAD = (
    r"""(?:[\s:：*_$`"'“,–—-]|\(X\)|\\[(\[]|\\[a-z]{2,8}\s?\{|\{"""
    r"|(?i:options?|choices?|letters?|answer|both|assistant|response|the(?=\s(?:opt|cho|let))|la(?=\s[A-J]\b)|opción)\b){0,24}+"
)
_LETTER = re.compile(
    rf"{_LEAD}(?:[(\[][\s*]{{0,3}}(?:\\[a-z]{{2,8}}\{{)?(?P<bracketed>[A-Za-z])\}}?[\s*]{{0,3}}[)\]:.,]"
    r"|(?P<bare>[A-Za-z])(?![A-Za-z0-9À-ž]|\s?[<>]|['’.+/-]\w|[+−⁺⁻#♯♭]|\(\w|\s?=))"
)
# After these, "A" and "I" are letters rather than words.
_LINK = re.compile(r"[ \t]{1,3}(?:because|since|as|and|or|which|but|for|given|based|is|not|with|due)\b")
_WORD = re.compile(r"[ \t]{1,3}[\w\"']")
_LOWER_WORD = re.compile(r"[ \t]{1,3}[a-z\d]")
_MARKS = r"(?:[*_$\"'()\[\]}]|\\[a-z]{4,6}\{){0,6}"
_AND = r"(?:,?\s?(?:and(?:\salso)?|as\swell\sas|und|et|y|e|и)\s|\s?[,;&+、和与と]\s?|\s?\n(?:-\s)?|\s)"
_OR = r"(?:,?\s\(?(?:(?:and/)?or|oder|ou|o|или)(?:\s(?:maybe|perhaps|possibly))?\s|\s?[/或]\s?)"
# A further letter is a part of the answer, unless it begins a sentence of its own.
_FURTHER = re.compile(
    rf"{_MARKS}(?:(?P<rival>{_OR})|{_AND}){_MARKS}(?i:option\s|choice\s)?{_MARKS}(?P<letter>[A-Za-z])(?![A-Za-z\dÀ-ž'’+-]|\.\w)"
    rf"(?!{_MARKS}\s(?:is|are|was|were|would|does|has|can|being)\b(?!\s(?:also\s|both\s|all\s)?(?:correct|true|right)))"
)
_NEXT_LINE = re.compile(
    r"[^\n]{1,120}\n[-*\s]{0,5}\(?(?P<letter>[A-J])[).][*]{0,2}\s(?![^\n]{0,200}\b(?:incorrect|wrong|not|is)\b)(?P<rival>(?!))?"
)
_RUN = re.compile(r"[\s:：*(\[]{0,6}(?=[A-H]{2,6}(?![A-Za-z\d]))(A?B?C?D?E?F?G?H?)(?![A-Za-z\d])")
_SEVERAL = re.compile(rf"(?i:both\s|options\s)?{_MARKS}[A-Za-z](?:{_MARKS}{_AND}{_MARKS}[A-Za-z]){{1,25}}{_MARKS}\.?")
_SINGLE = re.compile(r"(?<![A-Za-z\\])[A-Za-z](?![A-Za-z])")
# In "E. coli (B)" and "I, II and III (D)", the first letter begins the option's wording.
_WORDING = re.compile(
    r"(?:\.?\s(?!(?:not|and|but|nor|over|versus|unlike|like)\b)[a-z]{3,20}"
    r"|(?:,?\s(?:and\s)?[IV]{1,4}\b){1,5}(?:\sonly)?),?\s(?:\(option\s|option\s\(|\()([A-J])\)"
)
_BRACKETED = re.compile(r"(?<![\w)])[(\[][*]{0,2}([A-WYZ])[*]{0,2}[)\]]")
# "So it is B) the nucleus", but not a line of a list of the options.
_HALF_BRACKETED = re.compile(r"(?<=[a-z:,] )[*\"]{0,2}([A-J])\)")
_MENTION = re.compile(
    r"(?:\b(?i:option|choice|response|assistant|output|answer)\s)?(?:\([A-Ja-j]\)|\b(?!I\s(?!is))[A-J]\b)"
)
_BRACKETED_LOWER = re.compile(r"(?<![\w)])\(([a-hj])\)")
_WHOLE = re.compile(r"(?:(?i:option|choice)\s)?[(\[]?\s?([A-Za-z])\s?[)\]]?[.:]?")
_LABELLED = re.compile(r"[*_]{0,2}(?:\(([A-Za-z])\)|([A-Za-z])\)|([A-Z]|[a-h])[.:](?=[*_]{0,2}\s))")
_PLAINLY_WORDED = re.compile(r"[A-J](?:\.\s(?=(?:The|An?)\s|\d)|\s(?=\([^()]{2,80}\)\Z))")
_LISTED = re.compile(r"\n[\s*]{0,4}\(?[A-Za-z][).:]")
_SENTENCE_END = re.compile(r"[.!?;]\s|\n|\s(?:unlike|not|rather than|while|whereas|but|because)\s")
_NONE = re.compile(r"[\s*:(\"“]{0,8}(?:X\)\s\(?)?(?:none|neither)\b", re.IGNORECASE)
_DENIED_AFTER = re.compile(r"[)\]*]{1,3}\s(?:is|are)(?:n['’]t|\s(?:not|incorrect|wrong|false))\b")
_HAS_WORDING = re.compile(r"[*]{0,2}[).:\]][*]{0,2}[ \t](?!\(?[A-J]\)|(?:and|or|if)\s)\S")
_GRADED = re.compile(r"\b[A-J][).:]\s(?:False|Incorrect|No)\b")
_ADDED_SENTENCE = re.compile(
    r"[)*]{0,3}\.\s(?:Also|And|Or|Plus),?\s(?:maybe\s|option\s)?\(?[A-J]\b(?!\)?\s(?:is|was|\w{4}))"
)
_NEXT_ITEM = re.compile(
    r"[^\n]*\n(?:\s*(?:[-•*]|\d[.)])\s|[ ]*)[*(]{0,3}[A-J][*]{0,2}[).:][*]{0,2}\s"
    r"(?![^\n]*\b(?:incorrect|wrong|not|false)\b)"
)
_WORDING_IN_BRACKETS = re.compile(r"\s\((?=[^()]*[a-z]{4})(?!(?:and|or|also|maybe|possibly)\s)[^()]*\)")
_SET_ASIDE = re.compile(
    r"(?i:not|over|than|unlike|instead\sof|versus)\s(?:option\s)?\(?[A-J]\b\)?(?:\s(?:n?or)\s\(?[A-J]\b)?"
)
_EXPLAINS = re.compile(
    r"[!?\n]|(?<!\b[A-Z])\.(?:\s|\Z)|\b(?:because|since|as(?!\swell)|which|while|whereas|although|though|but|that|so)\s"
)
_CONDITIONAL = re.compile(r"[)*,]{0,4}\s(?:(?:but\s)?only\s)?(?:if|unless)\s")
_OTHER_LABEL = re.compile(r"(?:[,;]|\s(?:and|or|otherwise))\s[*]{0,2}\(?([A-J])(?:\)|[.:]\s[A-Z](?!\.))")
_OTHER_LETTER = re.compile(
    r"(?:[,;|→(]|->|\b(?:and|or|also|with|plus|then|possibly|maybe|perhaps|else))\s?[*(]{0,3}([A-J])\b"
)
# "(A) is wrong" discusses an option, and "I think" and "A lot" name none.
_DISCUSSED = re.compile(r"\)?,?\s(?:is|are|was|were|would|does|do|being)\b|(?<=[AI])(?:\s[a-z]|['’])|\.\s[a-z]|-\w")
_DENIAL = re.compile(r"[\s*:]{0,6}(?:not|n't|either|incorrect|wrong)\b", re.IGNORECASE)


def identify(text: str) -> Identity | None:
    """Read a letter alone, in any wrapping."""
    if len(text) > 100:
        return None
    whole = _WHOLE.fullmatch(unicodedata.normalize("NFKC", unwrap(text)))
    return Identity(whole[1].upper(), whole[1].upper()) if whole else None


def identify_several(text: str, *, is_choice: bool) -> Identity | None:
    """Read the letters of a multiple selection.

    Unless the answer `is_choice`, "C, A, B" may be a ranking and keeps its order, and "AC" is a word.
    """
    if len(text) > 200:
        return None
    text = unicodedata.normalize("NFKC", unwrap(text))
    if is_choice and (run := _RUN.match(text)) and not text[run.end() :].strip(".)]*"):
        letters = list(run[1])
    elif _SEVERAL.fullmatch(text):
        letters = _SINGLE.findall(re.sub(r"(?<=[A-Z)])\s[ye]\s", " ", text).upper())
    else:
        return None
    is_set = is_choice or (len(letters) == 2 and re.search("and|&", text))
    shown = ", ".join(sorted(set(letters)) if is_set else letters)
    return Identity(shown, shown)


def identify_labelled(text: str) -> Identity | None:
    """Read one or several letters, each perhaps followed by its option's wording."""
    if plain := identify(text) or identify_several(text, is_choice=True):
        return plain
    letters = _leading(text[:300]) if _LABELLED.match(text.lstrip()) else None
    return identify(letters) or identify_several(letters, is_choice=True) if letters else None


def at_cue(cue: Cue) -> str | None:
    text = unicodedata.normalize("NFKC", cue.text[:300])
    if _NONE.match(text):
        return ""
    if _DENIAL.match(text):
        return None
    if run := _RUN.match(text):
        return run[1]
    if text.startswith("[") and cue.form == "field":
        text = re.sub(r"""[\[\]"']""", "", text)
    if (letter := _leading(text)) is not None:
        return letter
    # "The answer is the rhomboid flap (A)."
    letters = set(_BRACKETED.findall(_SENTENCE_END.split(text.lstrip(" \n:*"), 1)[0]))
    if letters:
        return str(letters.pop()) if len(letters) == 1 else ""
    # A judge's "[[tie]]" or "[[A>B]]" is its verdict, though not a letter.
    return "" if cue.is_delimited and (cue.is_label or not text.strip()) else None


def with_wording(text: str) -> str | None:
    """Return the letter of "(B) Paris" or "B) Paris". For `auto`, "B. Paris" could as well be somebody's name."""
    labelled = re.match(r"[*_]{0,2}(?:[Oo]ption\s[A-J][:.,)]|\(?[A-J]\)|\([a-h]\))[*_:]{0,3}\s", text)
    labelled = labelled or _PLAINLY_WORDED.match(text)
    if not labelled or clauses.CONDITION.search(text) or re.search(r"\s\(?[A-Ja-h]\)", text[labelled.end() - 1 :]):
        return None
    return _leading(text[:300])


def stated(text: str) -> str | None:
    """Return a letter that is the reply, opens it, has a line of its own, or is picked by its last sentence."""
    text = text.removesuffix("(X)").rstrip()
    for line in (text, text.rpartition("\n")[2], text.partition("\n")[0]):
        if (identify(line) or identify_several(line, is_choice=True)) and (line == text or "X" not in line):
            return line
    if (label := _LABELLED.match(text)) and not _LISTED.search(text) and not _BRACKETED.search(text, 3):
        is_discussed = label[0].endswith(")") and _DISCUSSED.match(text, label.end() - 1)
        if not is_discussed and (letter := _leading(text[:300])) != "X":
            return letter
    option = conclusions.picked(text, _MENTION)
    return option and option.strip("()")[-1]


def uncued(text: str) -> str | None:
    """Return the last letter in brackets."""
    if _NONE.match(text.rpartition("\n")[2]):
        return None
    for pattern in (_BRACKETED, _HALF_BRACKETED, _BRACKETED_LOWER):
        if letters := [each[1] for each in pattern.finditer(text) if not _is_ruled_out(each)]:
            return str(letters[-1])
    heads = set(re.findall(r"(?m)^[*]{0,2}([A-J])\)", text))
    return str(heads.pop()) if len(heads) == 1 else None


def _is_ruled_out(letter: re.Match[str]) -> bool:
    text = letter.string
    return text.endswith(("not ", "n't "), 0, letter.start()) or bool(_DENIED_AFTER.match(text, letter.end(1)))


def is_labelled(text: str) -> bool:
    """Return whether the text is one line that begins with an option's letter, or a reply that ends with one."""
    return bool(
        (_LABELLED.match(text) and "\n" not in text) or re.search(r"(?<!or|nd|\),)\s\([A-J]\)\.?\Z", text[-12:])
    )


def spans(found: Found, text: str) -> tuple[Span, ...]:
    """Return each letter at its place in `text`, since the same letter elsewhere may be a word or another mention."""
    identity = identify_labelled(found.text)
    letters = identity.shown.split(", ") if identity else []
    if _RUN.match(found.text):
        letters = [unwrap(found.text)]
    return tuple(_span(letter, found, text) for letter in letters)


def _span(letter: str, found: Found, text: str) -> Span:
    written = letter if letter in found.text else letter.lower()
    alone = rf"(?<![A-Za-z\d\\])({re.escape(written)})(?![A-Za-z\d'’])"
    # With no cue, the letter is on a line of its own, or else is the last in brackets.
    for pattern in (rf"(?m)^\W{{0,4}}{alone}\W{{0,4}}$", rf"{alone}[*]{{0,2}}[)\]]") if found.start == 0 else ():
        if last := deque(re.finditer(pattern, text), 1):
            return Span(written, last[0].start(1))
    no_word = re.compile(rf"{alone}(?!(?<=[AIa])\s(?!because|since|and)[a-z]{{3}})")
    first = None if found.start is None else no_word.search(text, found.start, found.start + 300)
    return Span(written, first.start() if first else None)


def _leading(text: str) -> str | None:
    """Return the letter or letters that `text` begins with, or an empty string where it hedges between two."""
    if (match := _LETTER.match(text)) is None:
        return None
    group = "bracketed" if match["bracketed"] else "bare"
    letter, start, end = match[group], match.start(group), match.end(group)
    if match["bare"] and (wording := _WORDING.match(text, end)):
        return wording[1]
    if match["bare"] and not _LINK.match(text, end) and not _further(text, end, letter):
        is_word = _WORD if letter.islower() else _LOWER_WORD if letter in "AI" else None
        if is_word and is_word.match(text, end):
            return None
    letters = [letter]
    while further := _further(text, end, letters[-1]):
        if further["rival"]:
            return ""
        letters.append(further["letter"])
        end = further.end("letter")
    if _says_more(text, end, letters) or len(set(letters)) < len(letters):
        return ""
    if len(letters) == 1:
        return letter
    is_plain_list = _SEVERAL.fullmatch(text, start, end) and ")" not in text[start:end]
    return text[start:end] if is_plain_list else ", ".join(letters)


def _says_more(text: str, end: int, letters: list[str]) -> bool:
    """Return whether the rest of the sentence names another option, in a way that is not known to be harmless."""
    rest = text[end : end + 300]
    has_wording = _HAS_WORDING.match(rest) is not None
    if len(letters) > 1 and _GRADED.search(text, 0, end + 20):
        return True
    if _ADDED_SENTENCE.match(rest) or (has_wording and _NEXT_ITEM.match(rest)):
        return True
    rest = _WORDING_IN_BRACKETS.sub("", rest)
    rest = _EXPLAINS.split(_SET_ASIDE.sub("", rest[1:] if has_wording else rest), 1)[0]
    if not has_wording and _CONDITIONAL.match(rest):
        return True
    others = (_OTHER_LABEL if has_wording else _OTHER_LETTER).finditer(rest)
    return any(other[1] not in letters and not _DISCUSSED.match(rest, other.end(1)) for other in others)


def _further(text: str, end: int, previous: str) -> re.Match[str] | None:
    """Return the next letter of a multiple selection, or of a hedge."""
    if (further := _FURTHER.match(text, end)) and further["letter"].isupper() == previous.isupper():
        letter, after = further["letter"], further.end("letter")
        is_word = letter in "AIaiey" and _WORD.match(text, after) and not _LINK.match(text, after)
        # "B\nA) is wrong because…" goes on to discuss the options.
        is_discussion = "\n" in further[0] and text[after:].partition("\n")[0].strip(" .)*")
        # In "(D) E. coli" the second letter begins the wording.
        is_wording = further[0].strip("*") == f") {letter}" and text[after : after + 1] != ")"
        if not (is_word or is_discussion or is_wording) and letter != "X" and (letter != previous or "," in further[0]):
            return further
    if text[end : end + 1] in (")", "."):
        further = _NEXT_LINE.match(text, end + 1)
        return further if further and further["letter"] > previous else None
    return None
