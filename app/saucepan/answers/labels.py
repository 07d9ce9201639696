"""A label of the user's own, such as `Priority: P1`, which gives the answer in a reply that has no other cue."""

import re
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from saucepan.answers.values import Cue
from saucepan.answers.verdict_fields import COMMENTARY

# A longer value is an explanation.
MOST_VALUE_WORDS = 6
# The last few labels are looked at, in this much of a reply's end.
MOST_LABELS = 8
END_CHARS = 2000

_LABEL = re.compile(
    r"""(?:^|(?<=[.!?]\s)|(?<=。))[\ >\#*_•-]{0,6}
    (?:【(?P<enclosed>\w{1,10})】[:：]?
        |(?P<name>^[a-z_]{3,24}(?=:\ [\w.-]{1,60}$)|[^\W\d_a-z][\w'’()/-]{1,24}(?:\ [\w'’()/-]{1,24}){0,3})
        [*_]{0,2}\s?(?::(?=[\s*_])|：))
    (?:[*_]{1,2}(?=\s))?[\ \t]{0,8}(?:\n{1,2}(?=.{1,60}\Z))?(?=(?P<value>.+))""",
    re.MULTILINE | re.VERBOSE,
)
# A label that ends in one of these is about something that accompanies an answer, or like "Loss:" is part of it.
_ASIDE = re.compile(
    r"""(?:\b(?:sources?|ref|references?|see|page|disclaimer|warning|caution|caveats?|important|tip|hint|example|check
    |verification|proof|input|step|contact|signed|regards|author|subject|id|ticket|order|case|error|exception
    |loss|deficit|decrease|(?:option|choice)\s\w
    |hinweis|quelle|grund|nota|fuente|fonte|remarque|justificación|примечание|источник|причина)
    |\A(?:from|to|re|ps)|解析|说明|注|原因|来源)(?:\s\d+)?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
# These repeat what the agent was given, or say how sure it is in another language.
_NOT_OWN = re.compile(
    r"\b(?:request(?:ed)?|asks?|wants?|claimed|current|previous|original|expected|konfidenz|sicherheit|confian[cçz][ae]"
    r"|уверенность)\b|置信|確信|信頼度",
    re.IGNORECASE,
)
# A label with one of these names a judgement, wherever it stands and whatever else the reply says.
JUDGEMENT = re.compile(
    r"\b(?:priority|severity|urgency|risk|triage|diagnosis|recommend\w+|action|resolution|outcome|intent|department"
    r"|rout(?:e|ing)|final|overall|result|label|classification|category|sentiment|prediction|conclusion"
    r"|ergebnis|résultat|resultado|результат)\b",
    re.IGNORECASE,
)
_OVERALL = re.compile(r"\b(?:final|overall|total)\b", re.IGNORECASE)
# A reply that opens with a yes, a no or a short line has answered there, and a later label only adds a detail.
_OPENING_ANSWER = re.compile(
    r"(?i)\W{0,2}(?:(?:yes|no)\b[*,.!]|[a-z]+[.*]{1,3}\n)|[^\s#:：【]{1,30}(?: [^\s:：]{1,30}){0,2}(?<![.。*])\n"
)
_ADVICE = re.compile(
    r"\b(?:should|I\swould|I['’]d|recommend|suggest|is\sbetter|wins)\b|(?:\A|[.\n]\s?)(?:Give|Take|Start|Stop|Use|Refund|Deny|Approve|Reject)\s"
)
_RATES = re.compile(r"(?i)priorit|sever|urgen|risk|impact|triage|serious|critical|\brate\b|classif|\bhow\s(?:bad|soon)")
_EXPLAINS = re.compile(r"(?i)diagnos|\b(?:why|caus\w+|went\swrong|fix|how\s(?:do|can|should|to)|and\s(?:how|what))\b")
_CAUSE = re.compile(r"(?i)\bcause[*_]{0,2}:")
_MONEY = re.compile(r"[$€£¥₹]")
_ID_OR_YEAR = re.compile(r"#?\d{4,}")


class Labelled(NamedTuple):
    """An answer and its cue. `is_detail` means that the reply may have given its real answer elsewhere."""

    answer: str
    cue: Cue
    is_detail: bool


def closing(text: str, read: Callable[[Cue], str | None], question: str, *, anywhere: bool) -> Labelled | None:
    """Return the one labelled answer. Only its reasons may follow it, unless it is a judgement or may be `anywhere`.

    `read` returns the answer at a cue. Of several labelled answers, each is only a part, unless the last sums them up.
    """
    text = text.rstrip()
    found, rest, is_overall = list[Labelled](), "", False
    for label in deque(_LABEL.finditer(text, max(len(text) - END_CHARS, 0)), MOST_LABELS):
        name, start = label["enclosed"] or label["name"], label.start("value")
        if _is_aside(name, anywhere=anywhere):
            rest = "" if rest == text[label.start() :].lstrip() else rest
            continue
        is_rating = bool(re.search(r"(?i)rating|score|grade|marks", name))
        answer = read(cue := Cue("phrase", text[start : start + 400], start, is_label=True, is_rating=is_rating))
        if answer and len(answer.split()) <= MOST_VALUE_WORDS:
            rest, is_overall = text[label.end("value") :].lstrip(), bool(_OVERALL.search(name))
            is_detail = _is_detail(name, answer, text[: label.start()], question)
            if is_overall or JUDGEMENT.search(name):
                # Figures that follow it may be the answer, unless they are its reasons.
                is_detail, rest = is_detail or bool(re.search(r"\d", rest) and not _LABEL.match(rest)), ""
            found.append(Labelled(answer, cue, is_detail and not anywhere))
    is_one = len({each.answer.lower() for each in found}) == 1 if anywhere else len(found) == 1
    return found[-1] if (is_one or is_overall) and (anywhere or not rest) else None


def without_label(line: str) -> str | None:
    """Return the value of a line such as "Layover: 2 hours", or None if its label is about something else."""
    if not (label := _LABEL.match(line)):
        return line
    return None if _is_aside(label["enclosed"] or label["name"], anywhere=False) else label["value"]


def _is_aside(name: str, *, anywhere: bool) -> bool:
    is_commentary = COMMENTARY.search(name.lower().replace("assessment", "")) or _NOT_OWN.search(name)
    return bool(is_commentary or (not anywhere and _ASIDE.search(name)))


def _is_detail(name: str, answer: str, before: str, question: str) -> bool:
    """Return whether the label may only add to an answer before it, as in "Give 20 mg. Frequency: daily"."""
    # A rating is off topic unless the question asks for one. So are most labels if it asks why, or asks two things.
    is_beside_question = not _RATES.search(question) if _RATES.search(name) else _EXPLAINS.search(question)
    is_off_topic = "?" in question and is_beside_question and not _EXPLAINS.search(name)
    has_cause = not question and _CAUSE.search(before)
    if _OPENING_ANSWER.match(before.lstrip()) or (is_off_topic and before.strip()) or has_cause:
        return True
    if JUDGEMENT.search(name) or _OVERALL.search(name) or answer.lower() in before.lower():
        return False
    # If only one amount comes before the label, the reply shows no calculation, so that amount may be the answer.
    has_rival = _MONEY.search(answer) and _MONEY.search(before) and len(re.findall(r"\d[\d,.]*", before)) == 1
    is_id = _ID_OR_YEAR.fullmatch(answer) and re.search(r"[$€£]\d|\d%", before)
    is_unasked = (has_rival or (answer.islower() and answer.count(" ") > 2)) and name.lower() not in question.lower()
    return bool(_ADVICE.search(before) or is_id or is_unasked)
