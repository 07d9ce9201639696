"""A label of the user's own, such as `Priority: P1`, which gives the answer in a reply that has no other cue."""

import re
from collections.abc import Callable
from typing import NamedTuple

from saucepan.answers.values import Cue
from saucepan.answers.verdict_fields import COMMENTARY

# A longer value is an explanation.
MOST_VALUE_WORDS = 6
# Labels are looked for in this much of a reply's end.
END_CHARS = 2000

_LABEL = re.compile(
    r"""(?:^|(?<=[.!?]\s)|(?<=。))[\ >\#*_•-]{0,6}
    (?:【(?P<enclosed>\w{1,10})】[:：]?|(?P<name>[^\W\d_a-z][\w'’()/-]{1,24}(?:\ [\w'’()/-]{1,24}){0,3})
        [*_]{0,2}\s?(?::(?=[\s*_])|：))
    (?:[*_]{1,2}(?=\s))?[\ \t]{0,8}(?:\n{1,2}(?=.{1,60}\Z))?(?=(?P<value>.+))""",
    re.MULTILINE | re.VERBOSE,
)
# A label that ends in one of these is about something that accompanies an answer.
_ASIDE = re.compile(
    r"""(?:\b(?:sources?|ref|references?|see|page|disclaimer|warning|caution|caveats?|important|tip|hint|example|check
    |verification|proof|input|step|contact|signed|regards|author|subject|id|ticket|order|case|error|exception
    |(?:option|choice)\s\w|hinweis|quelle|grund|nota|fuente|fonte|remarque|justificación|примечание|источник|причина)
    |\A(?:from|to|re|ps)|解析|说明|注|原因|来源)(?:\s\d+)?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_OVERALL = re.compile(r"\b(?:final|overall|total)\b", re.IGNORECASE)
# Labels that differ only in these words name the same thing.
_FILLER = re.compile(r"\b(?:final|overall|my|the|rating|level|score|recommended|suggested|estimated)\b|\W")


class Labelled(NamedTuple):
    """An answer and its cue. `name` is the label in one spelling."""

    name: str
    answer: str
    cue: Cue


def closing(text: str, read: Callable[[Cue], str | None], *, anywhere: bool) -> Labelled | None:
    """Return the one labelled answer, which only its reasons may follow unless it may stand `anywhere`.

    `read` returns the answer at a cue. Of several labelled answers, each is only a part, unless the last sums them up.
    """
    text = text.rstrip()
    found, rest, is_overall = list[Labelled](), "", False
    for label in _LABEL.finditer(text, max(len(text) - END_CHARS, 0)):
        name, start = label["enclosed"] or label["name"], label.start("value")
        if _is_aside(name, anywhere=anywhere):
            rest = "" if rest == text[label.start() :].lstrip() else rest
            continue
        is_rating = bool(re.search(r"(?i)rating|score|grade|marks", name))
        answer = read(cue := Cue("phrase", text[start:], start, is_label=True, is_rating=is_rating))
        if answer and len(answer.split()) <= MOST_VALUE_WORDS:
            found.append(Labelled(_FILLER.sub("", name.lower()), answer, cue))
            rest, is_overall = text[label.end("value") :].lstrip(), bool(_OVERALL.search(name))
    is_one = len({each.answer.lower() for each in found}) == 1 if anywhere else len(found) == 1
    return found[-1] if (is_one or is_overall) and (anywhere or not rest) else None


def _is_aside(name: str, *, anywhere: bool) -> bool:
    return bool(COMMENTARY.search(name.lower().replace("assessment", "")) or (not anywhere and _ASIDE.search(name)))
