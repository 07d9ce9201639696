"""Finding a number in prose, together with the unit, bound, range or list that it is part of."""

import re
from collections import deque

from saucepan.answers import clauses, numbers, quantities, units
from saucepan.answers.markup import unwrap
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span

# In "line 17" the word only says what is numbered.
NUMBERED = "line|level|tier|stage|grade|class|year|age|day|row|room|floor|item"

_ASSIGNMENT = re.compile(r"[A-Za-z]\w{0,10}\s?=\s?")
_LEAD = re.compile(
    rf"(?:[\s:：*_`\"'“=({{]|\$(?![\d.])|\\[(\[]|\\(?:boxed|text|textbf|mathbf)\{{|[A-Za-z]\s?=|that\b"
    r"|</(?:b|strong)>"
    rf"|{quantities.APPROXIMATELY}){{0,24}}"
)
_WORKING = re.compile(r"[-−+*/×÷x^()\d\s.,$%]{0,200}=\s{0,3}(?=[-−$]{0,2}\d)")
# After these a number is only a piece of a formula, a time, a version or a hedge.
_UNFINISHED = re.compile(
    r"\s?(?:[+×÷^√π±]\s?[\w({\\-]|[π√]|[-−*x]\s?[\d(]|\\(?:sqrt|pi|times|cdot|pm)|!\d|:\d)|\.\d|[⁰¹²³⁴-⁹⁻/]\d?(?![a-z])"
    r"|[*,]{0,2}\s?\(?(?:or|oder|ou|o|или|或)\s?(?:maybe\s|possibly\s|perhaps\s)?[-$*]{0,3}\d|\.?\\(?:overline|bar|dot)"
    r"|['’′]\s?\d|\s?\+/?-|\s(?:in|of)\s\d{1,3}(?![\d,]*\s[a-z])"
    r"|\s(?:and\sa\s(?:half|quarter)|plus|minus|times\s\d|divided|to\sthe\spower)|(?<=[万亿千百])\d"
)
_CONDITIONAL = re.compile(r"\b(?:if|unless|otherwise|or\s[$]?\d|but\sonly|depending)\b")
# A number that stands in one formula with these is only a piece of its value.
_IRRATIONAL = re.compile(r"[√π]|\\(?:sqrt|pi|overline)(?![a-z])|\d[⁰¹²³⁴-⁹⁻]|\d\^")
_FIRST_STEP = re.compile(r"[\s:*]{0,8}1[.)]\s[^\n]{8,400}\n(?:[^\n]{0,400}\n){0,8}?\s{0,4}2[.)]\s")
# In "Agent 2" and "out of 10" the number is a name or a scale, and in "not 5" it is denied.
_NO_VALUE = re.compile(
    r"(?:\b(?:agents?|assistant|step|figure|table|page|option|round|section|chapter|out\sof|not|never)\s#?|confidence\W{1,4})\Z",
    re.I,
)
_WORD = (
    rf"(?!{quantities.STOP_WORDS}\b|(?:or|if|unless|after|before|over|only|not)\s)"
    r"(?:[^\W\d_¹²³]|[\u0900-\u0e7f]){1,20}+"
)
_UNIT = re.compile(
    rf"""(?:\s?\\?[%％‰]|\s?[°º℃℉][CF]?|\s?\^\s?\{{?\\circ\}}?|\s?[€£¢¥₹₽]|\s\$(?![\w\\])
    |(?:\\[,;!\ ]|~)(?=\\[tm])|\sout\sof\s\d{{1,4}}\b
    |\s?\\(?:text|mathrm|mbox|textrm)\s?\{{[^{{}}\d]{{0,40}}\}}(?:\^\{{?[23]\}}?)?|/\([\w·⋅\ ]{{1,20}}\)
    |\s?[ap]\.m\b|\sin(?=\.|\Z)
    |(?:\ ?/\ ?|[\ \u00a0·⋅-])?{_WORD}(?:\^\{{?-?\d\}}?|⁻?[¹²³]|(?<=m)[23]\b)?){{0,5}}""",
    re.VERBOSE,
)
_SENTENCE_GOES_ON = re.compile(
    r"\s(?:long|wide|tall|high|deep|thick|away|apart|between|among|went|got|took|came|like|need|live|[a-z]{3,}ed)\b.*"
)
_UNIT_ASIDE = re.compile(r"(?:,?\sin\s|\s?[(\[](?:in\s)?)([^\W\d]{1,14}(?:/\w{1,4})?|[%$€£])(?=[)\].,;]|\s*\Z)")
# "12 for adults and 6 for children" and "x = 2, y = 3" have a second part. "Between 1 and 9" has none.
_ANOTHER_PART = re.compile(
    r"(?:[,;]\s|\s(?:and|&)\s)(?:[^\W\d]{1,12}\s?[=:]\s?|\w{1,12}\sis\s)?[*$€£]{0,3}-?\d(?!\S*\sof\s)"
)
_UNIT_GOES_ON = re.compile(r"[⁻⁰¹²³⁴-⁹^·⋅×]|/[\w(]|\*[a-z]")
# In "The LCM of 4 and 6 is 12" the other numbers repeat the question.
_RESULT_AT_END = re.compile(r"[Tt]he\s(?:(?!\b(?:is|are|if|or)\b).){1,300}\sis\s[-$]{0,2}(\d[\d,./]{0,30})%?")
# These brackets may or may not mean a loss.
_IN_DOUBT = re.compile(r"[\s:*]{0,6}\((?:\d{3,}|\d+\.\d+)\)")
_SPAN = re.compile(r"between\s\S+\sand\s")
_HARMLESS_LEAD = re.compile(
    rf"(?i)\b(?:{quantities.STOP_WORDS}(?<!\ben)(?<!\bau)(?<!\bde)(?<!\bby)(?<!\bsince)(?<!\bbut)(?<!\bthan)|only|just|an?|number|{NUMBERED}|probably|likely|[a-z]{{3,}}(?:s|ed)(?<!ens))\W*\Z"
    r"|[=:]"
)
_CLOSING = re.compile(r"\*\*|\\\)|\$(?=\s[a-z])|\}\$?")
_NEXT_MEMBER = re.compile(
    rf"(?:{quantities.RANGE}|{quantities.LIST}|\s(?=\d{{1,3}}\s?[a-z]))\*{{0,2}}(?=[-−$€£]{{0,2}}\.?\d)"
)
_BOUND_BEFORE = re.compile(rf"(?<![\w>=-])(?:{quantities.BOUND_BEFORE}|between)\s?[*]{{0,2}}\Z", re.IGNORECASE)
_BOUND_AFTER = re.compile(rf"(?:{quantities.BOUND_AFTER})(?!\w|\s?\d)")


def identify(text: str) -> Identity | None:
    """Read an answer that is known to be a number, so also `x = 5` and `(5)`."""
    if not text.isdigit():
        text = unwrap(text)
        if re.fullmatch(r"\d+!", text):
            return Identity(text, text)
        if _IN_DOUBT.match(text):
            return None
        text = quantities.with_loss_signed(text)
        if assignment := _ASSIGNMENT.match(text):
            text = text[assignment.end() :]
        text = text[1:-1] if text.startswith("(") and text.endswith(")") else text.removesuffix("!")
    return quantities.identify(text, is_number=True)


def at_cue(cue: Cue) -> str | None:
    if cue.form == "option" or _FIRST_STEP.match(cue.text):
        return None
    if _IN_DOUBT.match(cue.text):
        return ""
    cue = cue._replace(text=quantities.with_loss_signed(cue.text))
    if cue.is_rating:
        cue = cue._replace(text=quantities.as_rating(cue.text))
    if cue.is_delimited and identify(cue.text):
        return unwrap(cue.text)
    text = cue.text[:600]
    sentence = clauses.first_sentence(text)
    if match := _leading(text):
        found = _extended(text, match, match.start())
        answer = clauses.answer_at(text[match.start() :], identify)
        is_hedged = _CONDITIONAL.search(answer)
        is_partial = clauses.NUMBERED_LIST.match(text, match.start()) or _has_other_parts(answer, found, cue)
        return "" if is_hedged or is_partial else found
    if numbers.IN_WORDS.match(words := unwrap(clauses.answer_at(text, identify))) and identify(words):
        return words
    if cue.is_delimited and re.search(r"=.*(?<![\\A-Za-z])[A-Za-z](?![A-Za-z])|\\(?:gg|ll|propto)", text):
        # A box around a rule that was used is not the answer.
        return None
    # "The answer is: she has 12 apples." A sentence with one quantity can mean no other.
    matches = list(numbers.IN_PROSE.finditer(sentence))
    if matches and not re.search(r"\b(?:not|no|agents?|steps?|correct|wrong)\b(?!\s\w+\sthan)|[\\^√π]", sentence, re.I):
        start = _with_bound(sentence, matches[0].start())
        if _is_unknown_lead(sentence[:start]):
            return ""
        found = _extended(sentence, matches[0], start)
        if len(matches) == len(numbers.IN_PROSE.findall(found)) or (len(matches) == 1 and not found):
            return found
        if result := _RESULT_AT_END.fullmatch(sentence):
            last = matches[-1]
            return _extended(sentence, last, last.start()) if result.start(1) >= last.start() else ""
        if cue.is_label and "=" not in sentence:
            return ""
    return "" if cue.is_delimited or _IRRATIONAL.search(sentence) or sentence.count("=") > 1 else None


def stated(text: str) -> str | None:
    """Return a number that is all of the text, or of its first or last line."""
    ends = (clauses.last_line(text), clauses.first_line(text))
    lines = (text, *(line for line in ends if re.search(r"\d", line or "")))
    return next((line for line in lines if line and len(line) < 60 and len(line.split()) <= 3 and identify(line)), None)


def uncued(text: str) -> str | None:
    """Return the last number."""
    text = quantities.with_loss_signed(text)
    for last in reversed(deque(numbers.IN_PROSE.finditer(text), 50)):
        if not _NO_VALUE.search(text, max(last.start() - 14, 0), last.start()):
            return _extended(text, last, _with_bound(text, last.start())) or None
    return None


def spans(found: Found) -> tuple[Span, ...]:
    """Return the numerals, without their currencies and units."""
    source = found.text
    if source.isdigit():
        return (Span(source),)
    numerals = [
        match["numeral"] if match["currency"] else match[0] for match in numbers.IN_PROSE.finditer(source[:2000])
    ]
    return tuple(map(Span, numerals[:1] if " out of " in source else numerals or [source]))


def _leading(text: str) -> re.Match[str] | None:
    """Return the number that `text` begins with, or the result of the sum that it begins with."""
    lead = _LEAD.match(text)
    start = lead.end() if lead else 0
    while working := _WORKING.match(text, start, start + 300):
        if re.search(r"[.,]\s|\n", working[0]):
            break
        start = working.end()
    return numbers.NUMBER.match(text, start)


def _has_other_parts(answer: str, found: str, cue: Cue) -> bool:
    """Return whether the answer has more numbers than those that were found at its start."""
    count = len(numbers.IN_PROSE.findall(found))
    if cue.is_delimited and len(numbers.IN_PROSE.findall(answer)) > count:
        return True
    return len(_ANOTHER_PART.findall(_SPAN.sub("", answer))) >= count


def _is_unknown_lead(words: str) -> bool:
    """Return whether a few words before a number may change it, as a bound in another language would."""
    return 0 < len(re.findall(r"[^\W\d_]+", words)) <= 2 and not _HARMLESS_LEAD.search(words)


def _with_bound(text: str, start: int) -> int:
    bound = _BOUND_BEFORE.search(text, max(start - 24, 0), start)
    return bound.start() if bound else start


def _extended(text: str, number: re.Match[str], start: int) -> str:
    """Return the text from `start` to the end of the number's unit, list or range. It is empty if that is no number."""
    end = number.end()
    if number[0].isdigit() and re.match(r"!(?!\d)", text[end : end + 2]) and start == number.start():
        return text[start : end + 1]
    for _ in range(quantities.MOST_MEMBERS):
        closing = _CLOSING.match(text, end)
        unit = _UNIT.match(text, closing.end() if closing else end)
        number_end, end = end, _unit_end(unit) if unit and unit[0] else end
        separator = _NEXT_MEMBER.match(text, end + 2 * text.startswith("**", end))
        following = numbers.NUMBER.match(text, separator.end()) if separator else None
        if not separator or not following or _begins_clause(text, separator, following):
            break
        end = following.end()
    if _UNFINISHED.match(text, number_end) or (end > number_end and re.match(r"\sor\s[-$]?\d", text[end : end + 8])):
        return ""
    if end == number_end and (aside := _UNIT_ASIDE.match(text, end)):
        scale = aside[1].lower().removesuffix("s")
        if scale in units.SCALES or units.canonical_unit(aside[1]) or "(in " in aside[0]:
            return f"{text[start:end]} {scale if scale in units.SCALES else aside[1]}"
    if end > number_end and _UNIT_GOES_ON.match(text, end):
        return ""
    if bound := _BOUND_AFTER.match(text, end):
        end = bound.end()
    found = re.sub(r"\*\*|\\\)|(?<=\d)(?:\$(?=\s[a-z])|\}\$?(?=\s[a-z]))", _kept, text[start:end])
    if found.startswith("$") and text[number_end : number_end + 1] == "$":
        # These dollar signs delimit a formula.
        found = found[1:]
    return found if identify(found) else ""


def _unit_end(unit: re.Match[str]) -> int:
    """Return where the unit ends, before words that only carry the sentence on: "13 cm long", "23 pupils played"."""
    tail = _SENTENCE_GOES_ON.search(unit[0], 2)
    return unit.start() + tail.start() if tail and not units.is_qualifier(tail[0]) else unit.end()


def _kept(mark: re.Match[str]) -> str:
    """Drop markup that closes between a number and its unit, but not the brace that closes a fraction."""
    return mark[0].rstrip("$") if "{" in mark.string[: mark.start()] else ""


def _begins_clause(text: str, separator: re.Match[str], following: re.Match[str]) -> bool:
    """Return whether the next number begins a new statement, as in "12, 3 of which are red" or a line of working."""
    after = text[following.end() : following.end() + 40]
    if "\n" in separator[0]:
        return bool(after.partition("\n")[0].strip(" ."))
    return bool(re.match(r"\s?[-+*×=]\s|(?:\s\w+)?\s(?:of\s(?:which|them)|is|was|were)\b", after))
