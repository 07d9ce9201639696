"""The places where a text says that its answer follows.

Every pattern repeats a bounded number of times and a bounded number of cues is tried, so the time is linear
in the text, whatever the text.
"""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from saucepan.answers.rules1.markup import closing_brace

# The answer is nearly always at the end, so that much is searched first.
TAIL_CHARS = 400
# That search starts this much earlier, so that it does not take the second half of a cue for a whole one.
LONGEST_CUE = 250
MOST_CUES = 200
WINDOW_CHARS = 2000


class Cue(NamedTuple):
    """`text` is all that a box, tag or field encloses; or what follows a phrase, or a statement on an option."""

    form: Literal["enclosed", "phrase", "option"]
    text: str
    # After "Answer:" a few words are the answer. After "the answer is" they may be a remark on it.
    is_label: bool = False


_GAP = r"[\s*_]{1,6}"
_ADVERBS = (
    r"(?:(?:indeed|still|clearly|definitely|therefore|thus|then|now|also|actually|simply|just|again"
    rf"|probably|(?:most\s)?likely),?{_GAP}){{0,3}}"
)
_IS = (
    rf"(?:is|remains?|stands?\sas|(?:would|should|must|will|has\sto|seems\sto|appears\sto){_GAP}{_ADVERBS}be"
    rf"|is\s(?:most\s)?likely\sto\sbe)\b(?:[\s,]{{1,3}}{_ADVERBS})?"
)
_ABOUT = r"(?:\s(?:to|for|in|of|here|among|from|based|considering)\b(?:(?!\\boxed)[^\n.:;]){0,120}?)?"
_RIGHT = (
    r"(?:correct|right|best|final"
    r"|most\s(?:\w{3,14}\s(?:and\s)?){0,2}?(?:accurate|appropriate|likely|suitable|fitting|plausible))"
)
# How a cue can begin. Trying this first, at each character, is several times faster than trying every cue.
_OPENING = (
    r"""(?:(?<![a-z])(?=ans|fin|cho|cha|upd|rev|swi|cor|wai|act|sor|no\W|rig|bes|mos|my\s|opt|[a-z]\b)"""
    r"""|(?=[\\<\[{"'\#(答]))"""
)

_CUE = re.compile(
    rf"""{_OPENING}(?:(?P<box>\\(?:boxed|fbox)\s{{0,4}}\{{)
    |(?P<bare>\\boxed\s(?=[\w-]))
    |(?P<tag><(?:final[_ -]?)?answer>|<solution>|\[answer\]|<\|begin_of_box\|>)
    |(?P<braces>(?<![\w}}^_{{])\{{\{{(?=[^{{}}\n]{{1,100}}\}}\}}))
    |(?P<field>["'](?:(?:final[_ ]?)?answer|choice|final[_ ]solution)["']\s{{0,4}}:\s{{0,8}})
    |(?P<hashes>\#\#\#\#\ (?=[-$]{{0,2}}\d[\d,./]{{0,40}}[ \t]{{0,8}}(?:\n|\Z)))
    |(?P<phrase>
        (?<![a-z])(?:answer|final\s(?:solution|result)){_ABOUT}{_GAP}{_ADVERBS}{_IS}
        |(?<![a-z])(?:answer|final\s(?:solution|result))[*_\ ]{{0,4}}[:：=]
        |(?<![a-z])answer[*_\ ]{{0,4}}(?<![a-z]\ answer)(?=\r?\n)
        |final\sanswer[*_\ ]{{0,4}}(?=\r?\n)
        |(?<![a-z])(?:chang|updat|revis|switch|correct)(?:e|ed|ing)?\smy\s(?:\w{{4,10}}\s)?answer\s
            (?:from\s\S{{1,20}}\s)?to\b
        |答案(?:是|为|[:：])
    )
    |(?P<retraction>(?<![a-z])(?:wait|actually|sorry|no|correction)[,:!.—\ ]{{1,4}}
        (?:(?:no|wait|actually)[,:!.—\ ]{{1,4}})?(?:it['’]s|it\sis|it\sshould\sbe|i\smeant?|make\sthat)\b)
    |(?P<option>
        (?<![a-z])(?:{_RIGHT}|my)\s(?:\w{{3,14}}\s)?(?:option|choice|statement|response|one){_ABOUT}
            (?:{_GAP}{_ADVERBS}{_IS}|[*_\ ]{{0,4}}:)
        |(?<![a-z])i(?:['’]ll|['’]d|\swill|\swould)?\s{_ADVERBS}
            (?:choose|select|pick|go\swith|stick\s(?:with|to)|stand\sby|vote\sfor|switch\sto)\b
        |(?<![a-z])(?:answer|choice)\s(?:of|as)(?=\s[*]{{0,2}}\()
        |(?-i:\(X\))(?=\s{{1,2}}\(?(?-i:[A-J])\b)
    )
    |(?P<verdict>(?<![\w)])(?:\((?P<bracketed>[a-wyz])\)[^\n.;:()\\]{{0,80}}?|(?:option|choice)\s(?P<named>[a-z])\b
            |(?P<plain>(?-i:[A-WYZ]))\b\)?)
        [*_"]{{0,3}}\s{_ADVERBS}{_IS}\s{{0,2}}[*_]{{0,2}}(?:the\s{_RIGHT}|the\sanswer|correct|right)\b
        (?![*_]{{0,2}}\s(?:only|about|that|known|in\s\w{{2,20}}ing)\b)))
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What a model reports of another agent, or of its own past, is its answer only if it gives no other.
_REPORTED = re.compile(
    r"(?:\b(?:agent\s?\w{0,3}['’]s?|their|previous|earlier|original|initial|first|incorrect|wrong|if\sthe"
    r"|whether\sthe|(?:arguing|claiming|saying|tempting\sto\s\w{3,8})\s(?:that\s)?the)\s(?:\w{4,9}\s)?"
    r"|\b(?:agent\s\w{1,3}|they|(?:an)?other\sagents?|i\s(?:previously|initially|originally|first))\s"
    r"(?:said|says|claims?|claimed|thinks?|thought|argued?s?)\s(?:that\s)?the\s(?:\w{4,9}\s)?)\Z",
    re.IGNORECASE,
)
# "I don't think (C) is correct" and "neither (A) nor (C) is correct" choose nothing.
_DENIED = re.compile(
    r"(?:(?:n['’]t|\bnot)\s(?:think|believe|agree|mean)(?:\sthat)?|\b(?:neither|nor|if|whether))\s(?:the\s)?[*]{0,2}\Z",
    re.IGNORECASE,
)
# In "Agent B is right" and "vitamin C is the best", the letter is part of a name.
_NAME = re.compile(
    r"\b(?!(?:so|thus|hence|therefore|then|and|but|that|think|believe|only|answer|letter|why|because|since|means)\s)"
    r"[a-z]{2,20}\ \Z",
    re.IGNORECASE,
)
# These may be the answer, or praise for one that was given before.
_PRAISE = re.compile(r"[\s*]{0,4}(?:(?:in)?valid|more|less|right)\b")
_TAG_END = re.compile(r"</(?:(?:final[_ -]?)?answer|solution)>|\[/answer\]|<\|end_of_box\|>", re.IGNORECASE)
_VALUE = re.compile(r"""(\[\s{0,20})?("(?:[^"\\]|\\.)*+"|'[^'\n]*+'|[\w.+-]++)(?(1)\s{0,20}\])""", re.DOTALL)


def last_first(text: str) -> Iterator[Cue]:
    """The text's cues, in the order in which they deserve belief."""
    reported = []
    limit = len(text)
    for match in _matches(text):
        if (cue := _cue(match, text, limit)) is None:
            # Left open, so no earlier box or tag can close after it either.
            limit = match.start() if match.lastgroup in ("box", "tag") else limit
            continue
        before = text[max(match.start() - 60, 0) : match.start()]
        if cue.form == "enclosed":
            yield cue
        elif _DENIED.search(before) or (match["plain"] and _NAME.search(before)):
            continue
        elif _REPORTED.search(before) or (not cue.is_label and _PRAISE.match(cue.text)):
            reported.append(cue)
        else:
            yield cue
    yield from reported


def _matches(text: str) -> Iterator[re.Match[str]]:
    if text.startswith(("{", "```")) and text.endswith(("}", "```")):
        # In a JSON reply the outermost field outranks whatever its other fields and strings say.
        fields = [match for match in _scan(text, 0) if match.lastgroup == "field"]
        yield from sorted(fields, key=lambda each: text.count("{", 0, each.end()) - text.count("}", 0, each.end()))
    tail = max(len(text) - TAIL_CHARS, 0)
    yield from (match for match in _scan(text, max(tail - LONGEST_CUE, 0)) if match.start() >= tail)
    if tail:
        yield from (match for match in _scan(text, 0) if match.start() < tail)


def _scan(text: str, start: int) -> Iterator[re.Match[str]]:
    return reversed(deque(_CUE.finditer(text, start), MOST_CUES))


def _cue(match: re.Match[str], text: str, limit: int) -> Cue | None:
    start = match.end()
    following = text[start : start + WINDOW_CHARS]
    match match.lastgroup:
        case "box":
            end = closing_brace(text, start, limit)
            return None if end is None else Cue("enclosed", text[start:end])
        case "tag":
            closing = _TAG_END.search(text, start, limit)
            return Cue("enclosed", text[start : closing.start()]) if closing else None
        case "braces":
            return Cue("enclosed", following.partition("}")[0])
        case "bare":
            return Cue("enclosed", re.split(r"[\s$]", following, maxsplit=1)[0])
        case "field":
            value = _VALUE.match(text, start)
            return Cue("enclosed", _unquote(value[2])) if value else None
        case "verdict":
            return Cue("option", f"({match['bracketed'] or match['named'] or match['plain']})")
        case "option":
            return Cue("option", following)
        case "retraction":
            return Cue("phrase", following) if re.match(r"[\s*]{1,4}[-($\\\dA-Z]", following) else None
        case _:
            return Cue("phrase", following, is_label=match[0].endswith((":", "：", "=")))


def _unquote(value: str) -> str:
    if not value.startswith('"'):
        return "" if value in ("null", "None") else value.strip("'")
    try:
        text: str = json.loads(value, strict=False)
    except ValueError:
        return value[1:-1]  # LaTeX whose backslashes were not doubled
    return text.encode(errors="replace").decode()
