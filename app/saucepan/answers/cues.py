"""The places where a reply says what its answer is, and which of them to believe."""

import re
from collections import deque
from collections.abc import Iterator
from enum import IntEnum

from saucepan.answers import cue_patterns, texts, units, verdict_fields
from saucepan.answers.markup import closing_brace
from saucepan.answers.values import Cue

MOST_CUES = 200
WINDOW_CHARS = 2000
# Most replies give their answer within this many characters of their end.
END_CHARS = 400
# Boxes this close together are parts of one answer, unless the words between them say otherwise.
MOST_GAP_CHARS = 120


class Rank(IntEnum):
    """A cue of a higher rank is believed before one of a lower rank, wherever they stand."""

    REPORTED = 0
    RESULT = 1
    ANSWER = 2
    VERDICT = 3


# A model that was prompted with examples may go on to make up the next question, and answer that.
_NEXT_QUESTION = re.compile(
    r"\n[\s*#\[]{0,6}(?:Q|Question|Problem|Human|User|USER|Frage|Pregunta|Вопрос|问题)[*\]]{0,2}\s?[:：]"
)
_PART = re.compile(r"(?m)^[ *#]{0,6}(?:Q|Question\s|Part\s\(?)(\d{1,2}|[a-dA-D])\b")
_PART_LABEL = re.compile(r"\n[\s*#]{0,6}(?:[Pp]art\s\(?\w\b|\(?(?:[b-d]|ii|iii)\))|[.;,]\s\((?:[b-d]|ii)\)")
_SUPERSEDES = re.compile(
    r"\b(?:wait|wrong|but|actually|mistake|error|correct\w*|instead|however|not|no|answers?|final\w*|so|thus|therefore"
    r"|hence|total|gives?|get|simplif\w+|agents?|then)\b",
    re.IGNORECASE,
)
_CONJUNCTION = re.compile(r"(?:[\s$,]|\\[()\[\], ]|\\q?quad|\\text\{|\}|and|or){0,24}")
_ASSIGNED = re.compile(r"(?<![\w\\])([A-Za-z](?:_\{?\w\}?)?)\s?=\s?\Z")
_FEW_WORDS = re.compile(r"[\s*]{0,4}[a-z]+(?:\s[a-z]+)?[*.!]{0,3}\s*\Z", re.IGNORECASE)
# These may be the answer, or praise for one that was given before.
_PRAISE = re.compile(r"[\s*]{0,4}(?:(?:in)?valid|(?:more|less)(?!\sthan)|right)\b")
_CONCLUDES = re.compile(r"(?:\A|\b(?:so|therefore|thus|hence),?\s)the\s(?:final\s)?\Z", re.IGNORECASE)
_RATING_WORD = re.compile(r"rat(?:e|ing)|scor|grade|verdict|give|award|out\sof|[^\x00-\x7f]", re.IGNORECASE)
# "That holds because \\boxed{F = ma}" boxes a rule that was used.
_RULE = re.compile(r"(?:[=<>≈∝]|\\(?:gg|ll|propto|approx|[lg]eq?)\b).*?(?<![\\A-Za-z])[A-Za-z]{1,2}(?![A-Za-z])")
_CITES_RULE = re.compile(
    r"\b(?:because|since|us(?:e|ed|es|ing)|rule|formula|law|identity|theorem|relation|by|from|recall|note|check)\b"
    r"(?!.*\b(?:answer|get|is)\b)[^.\n]*\Z",
    re.IGNORECASE,
)
_LATEX_MARKS = re.compile(r"""\{(?!\s*["'])|\[(?!\[|result)|<(?![a-z])""")
_SECOND = re.compile(r"\b(?:second|third|other|another)\s\Z", re.IGNORECASE)
_VALUE = re.compile(r"[\s:*$-]{0,6}[\d\\]")
_ANSWER_LINE = re.compile(r"(?im)^\W{0,4}(?:final\s)?answer\W{0,3}:")
_AND_BEFORE = re.compile(r"correct,?\sand\s(?:option\s)?\Z")
_QUOTE_LINE = re.compile(r"(?:\A|\n)>\s[^\n]*\Z")
_ITEM_WITH_ANSWER = re.compile(r"(?im)^[ *]{0,4}\(?(?:[a-d]|i{1,3}|\d)[).][ *]{1,3}(?:the\s)?answer(?:\sis|:)")
_CURRENCY_BEFORE = re.compile(r"(?:[€£¥₹]|\\\$)\Z")
_WORDS_AFTER = re.compile(r"(?:\$|\\\))?[ ]?(\\?%|°[CF]?|[^\W\d_][\w/]{0,14}(?:[ ][^\W\d_]{1,14}){0,2})")
_CITED = re.compile(r"[A-Za-z](?<!\bis)(?<!\bof)(?<!\bist)(?<!\best)(?<!\bes)\s\Z")


def own_part(text: str) -> str:
    """Return the reply without a further question that the model made up after its answer."""
    for count, question in enumerate(_NEXT_QUESTION.finditer(text)):
        before = text[: question.start()].rstrip()
        is_answered = re.fullmatch(r"[(\s]*(?:[A-J]|[-$\d.,]+)[).]*", before[:30]) or any(
            rank >= Rank.ANSWER for rank, _ in _ranked(before, alone=True)
        )
        if is_answered:
            # A model that splits its question into smaller ones ends with a final answer.
            is_split = "final answer" in text[question.end() :].lower() and "final answer" not in before.lower()
            return text if is_split else before
        if count == 1:
            break
    return text


def best_first(text: str, *, alone: bool) -> Iterator[Cue]:
    """Yield the cues, most reliable first: by rank, and then the last first. For `alone`, see `verdict_fields`."""
    if len(text) > 2 * END_CHARS and (last := _at_the_end(text)):
        yield last
    ranked = sorted(_ranked(text, alone=alone), key=lambda each: (each[0], each[1].start), reverse=True)
    cues = [cue._replace(is_reported=True) if rank == Rank.REPORTED else cue for rank, cue in ranked]
    yield from [Cue("field", "")] if len(cues) > 1 and _has_several_answers(text, cues) else cues


def is_retracted(answer: str, cue: Cue, text: str) -> bool:
    """Return whether the reply takes its answer back after the cue, or doubts it and never comes back to it."""
    if cue.form == "field" or not (doubt := cue_patterns.SECOND_THOUGHTS.search(text, cue.start + len(answer))):
        return False
    mention = rf"(?<![\w.]){re.escape(answer[:100])}(?!\w|\s(?:is|was)\s(?:wrong|incorrect|not))"
    return bool(doubt["certain"]) or not re.search(mention, text[doubt.end() :])


def _at_the_end(text: str) -> Cue | None:
    """Return the best cue without searching the whole text, if it is near the end and nothing can outrank it."""
    start, lower = len(text) - END_CHARS, text.lower()
    plain = lower.replace("\\boxed{", "", 1) if lower.find("\\boxed{") >= start else lower
    if "\\" in plain:
        # The braces and brackets of LaTeX hide no cue.
        plain = _LATEX_MARKS.sub("", plain)
    if any(mark in plain for mark in cue_patterns.FAR_REACHING):
        return None
    if "\n" in text and (_PART.search(text) or _ITEM_WITH_ANSWER.search(text)):
        return None
    return next((cue for rank, cue in _ranked(text, alone=True, start=start) if rank == Rank.ANSWER), None)


def _has_several_answers(text: str, cues: list[Cue]) -> bool:
    """Return whether the reply answers several questions or rates several things, with no final answer for all."""
    best = cues[0]
    if re.search(r"(?i)final|overall|total", text[max(best.start - 30, 0) : best.start]):
        return False
    if best.is_rating:
        ratings = {re.sub(r"[\[\]*\s]", "", cue.text.lstrip().partition("\n")[0])[:1] for cue in cues if cue.is_rating}
        return len(ratings) > 1
    if best.form == "phrase" and len(_ITEM_WITH_ANSWER.findall(text, 0, best.start + 1)) > 1:
        return True
    parts = deque(_PART.finditer(text, 0, best.start), 2)
    if len(parts) < 2 or parts[0][1] == parts[1][1] or best.form != "phrase":
        return False
    return any(parts[0].end() < cue.start < parts[1].start() for cue in cues)


def _ranked(text: str, *, alone: bool, start: int = 0) -> Iterator[tuple[Rank, Cue]]:
    matches: deque[re.Match[str]] = deque(maxlen=MOST_CUES)
    objects: deque[verdict_fields.JsonObject] = deque(maxlen=MOST_CUES)
    position = start
    # Text inside a JSON object is no cue.
    for found in verdict_fields.objects_in(text) if "{" in text else ():
        matches.extend(cue_patterns.CUE.finditer(text, position, found.start))
        objects.append(found)
        position = found.end
    matches.extend(cue_patterns.CUE.finditer(text, position))
    verdicts = [cue for found in objects if (cue := verdict_fields.verdict(text, found, alone=alone))]
    if len(verdicts) > 1 and text.lstrip("`json \n").startswith("["):
        # A list of objects is one answer.
        verdicts = []
    yield from ((Rank.ANSWER, cue) for cue in verdicts)

    word = cue_patterns.LAST_WORD.search(text, max(len(text) - 40, matches[0].end() + 1)) if matches else None
    phrases = (match for match in matches if match.lastgroup == "phrase")
    if word and cue_patterns.JUDGING.search(text):
        yield Rank.ANSWER, Cue("phrase", word["word"], word.start("word"), is_label=True)
    elif word and word["label"] and any(not texts.REMARK.match(text, each.end()) for each in phrases):
        # This may be a verdict on another's answer, or a check of the agent's own.
        yield Rank.ANSWER, Cue("field", "", word.start("word"))

    limit, outranks = len(text), False
    while matches:
        match = matches.pop()
        if (cue := _cue(match, text, limit)) is None:
            # No earlier box or tag can close after one that was left open.
            limit = match.start() if match.lastgroup in ("box", "tag", "verdict_tag") else limit
            continue
        before = text[max(match.start() - 60, 0) : match.start()]
        if (rank := _rank(match, cue, before)) is None:
            continue
        if match.lastgroup == "phrase" and _is_closing_remark(cue, before):
            # In "x = 5, so the answer is correct" it checks another answer.
            is_plain = _CONCLUDES.search(before) and not ("valid" not in cue.text and re.search(r"\d", text))
            rank, cue = Rank.RESULT, cue._replace(is_label=True, is_remark=not is_plain)
        if cue.form == "enclosed" and match.lastgroup in ("box", "marker", "tag"):
            limit = match.start()
            joined = _with_earlier_parts(cue, match, matches, text)
            cue = _with_unit(cue, text, before) if joined is cue and match.lastgroup == "box" else joined
        # A final answer is not outranked by a verdict that came before it.
        if rank == Rank.VERDICT and outranks:
            rank = Rank.ANSWER
        is_final = cue_patterns.FINAL.search(before) or match[0].lower().startswith("final")
        outranks = outranks or (rank == Rank.ANSWER and bool(is_final))
        yield rank, cue


def _is_closing_remark(cue: Cue, before: str) -> bool:
    """Return whether the reply ends as "the answer is valid" does. That is its answer if it gives no other."""
    is_remark = _PRAISE.match(cue.text) or texts.REMARK.match(cue.text.lstrip(" *"))
    is_own = not cue.is_label and not cue_patterns.REPORTED.search(before)
    return bool(is_remark and is_own and _FEW_WORDS.match(cue.text))


def _rank(match: re.Match[str], cue: Cue, before: str) -> Rank | None:
    """Return how far the cue is to be believed, or None if it is no cue after all."""
    text = match.string
    is_quoted = cue_patterns.QUOTED.search(before) and not re.fullmatch(r'["“][^"“”]*["”]\W*', text)
    if is_quoted and match.lastgroup not in ("box", "rating"):
        is_own = match.lastgroup == "marker" and re.search(r'(?:\bis|:|\A|\n)\s*["“]\Z', before)
        if not is_own:
            return Rank.REPORTED
    match match.lastgroup:
        case "marker":
            after = text[match.end() + len(cue.text) + 2 :][:12]
            is_citation = cue.text.isdigit() and _CITED.search(before) and not _RATING_WORD.search(before + after)
            is_instruction = re.match(r"[\"”]?\s(?:if|for)\s", after) and not before.rstrip('"“ ').endswith("is")
            return None if is_citation else Rank.REPORTED if is_instruction else Rank.VERDICT
        case "verdict_tag":
            return Rank.VERDICT
        case "verdict" | "rating":
            if cue_patterns.REPORTED.search(before):
                return Rank.REPORTED
            if match[0].startswith("[") or cue_patterns.LABEL_START.search(before):
                is_step = match[0].lower().startswith("score") and _ANSWER_LINE.search(text)
                return Rank.RESULT if is_step else Rank.VERDICT
            is_other_thing = (cue.is_rating or not cue.is_label) and not match[0].startswith("rate")
            return None if is_other_thing else Rank.ANSWER
        case "box" if _RULE.search(cue.text[:200]) and _CITES_RULE.search(before):
            return Rank.REPORTED
    if cue.is_delimited:
        return Rank.ANSWER
    if cue_patterns.DENIED.search(before) or (match["plain"] and cue_patterns.NAME.search(before)):
        return None
    if cue_patterns.REPORTED.search(before) or cue_patterns.OF_ANOTHER.search(match[0]):
        return Rank.REPORTED
    if not cue.is_label and _PRAISE.match(cue.text):
        return Rank.REPORTED
    is_in_block_quote = _QUOTE_LINE.search(before) and re.search(r"\n\s{0,9}[^>\s]", cue.text)
    is_code = match[0].endswith("=") and text.count("```", 0, match.start()) % 2
    return Rank.REPORTED if is_in_block_quote or is_code else Rank.ANSWER


def _cue(match: re.Match[str], text: str, limit: int) -> Cue | None:
    start = match.end()
    following = text[start : start + WINDOW_CHARS]
    match match.lastgroup:
        case "box":
            end = closing_brace(text, start, limit)
            return None if end is None else Cue("enclosed", text[start:end], start)
        case "tag" | "verdict_tag":
            closing = cue_patterns.TAG_END.search(text, start, limit)
            if closing is None and not match[0].startswith("[["):
                return None
            is_rating = bool(re.search("(?i)rating|score|grade", match[0]))
            return Cue("enclosed", text[start : closing.start() if closing else limit], start, True, is_rating)
        case "marker":
            inside = following.partition("]")[0]
            return Cue("enclosed", inside, start, is_label=True, is_rating="/" in inside)
        case "braces":
            return Cue("enclosed", following.partition("}")[0], start)
        case "bare_box":
            return Cue("enclosed", re.split(r"[\s$]", following, maxsplit=1)[0], start)
        case "praised":
            group = next(name for name in ("bracketed", "named", "plain") if match[name])
            # "A is correct and C is correct" is a multiple selection, which this cue would cut to its last letter.
            is_addition = _AND_BEFORE.search(text[max(match.start() - 24, 0) : match.start()])
            return Cue("option", "none" if is_addition or " also " in match[0] else match[group], match.start(group))
        case "option":
            return Cue("option", following, start)
        case "retraction":
            return Cue("phrase", following, start) if re.match(r"[\s*]{1,4}[-($\\\dA-Z]", following) else None
        case "phrase" if _SECOND.search(text, max(match.start() - 12, 0), match.start()) and _VALUE.match(following):
            # This is one of several answers.
            return Cue("field", "", start)
        case _:
            is_label = match[0].endswith((":", "：", "=", "]")) or following.startswith(("\n", "\r"))
            return Cue("phrase", following, start, is_label, match.lastgroup == "rating")


def _with_unit(box: Cue, text: str, before: str) -> Cue:
    """Add the currency before a boxed number, or the unit or scale word after it."""
    if not re.fullmatch(r"[-\d.,/ ]+|\\.*\d\}", box.text) or "text" in box.text:
        return box
    currency = _CURRENCY_BEFORE.search(before)
    value = f"{currency[0]}{box.text}" if currency else box.text
    after = _WORDS_AFTER.match(text, box.start + len(box.text) + 1)
    words = after[1].lstrip("\\").split() if after else []
    for unit in (" ".join(words[:count]) for count in range(len(words), 0, -1)):
        if unit in units.SCALES or (unit not in ("in", "A", "C", "F") and units.canonical_unit(unit)):
            return box._replace(text=f"{value} \\text{{ {unit}}}" if "\\" in box.text else f"{value} {unit}")
    return box._replace(text=value)


def _with_earlier_parts(last: Cue, match: re.Match[str], earlier: deque[re.Match[str]], text: str) -> Cue:
    """Join a box to those before it that hold other parts of the same answer, and remove those from `earlier`."""
    parts, start, is_list = [(match, last)], match.start(), True
    for other in [each for each in reversed(earlier) if each.lastgroup == match.lastgroup]:
        if (cue := _cue(other, text, start)) is None:
            break
        gap = re.sub(r"\A(?:\}|\]\]|</\w+>)", "", text[cue.start + len(cue.text) : start])
        is_conjunction = _CONJUNCTION.fullmatch(_ASSIGNED.sub("", gap)) is not None
        if gap.strip() == "=":
            break
        is_near = match.lastgroup == "box" and len(gap) <= MOST_GAP_CHARS and not _SUPERSEDES.search(gap)
        is_other_part = match.lastgroup == "box" and _PART_LABEL.search(gap) and "final answer" not in gap.lower()
        if not (is_conjunction or is_near or is_other_part):
            break
        parts.append((other, cue))
        start, is_list = other.start(), is_list and is_conjunction
    while earlier and earlier[-1].start() >= start:
        earlier.pop()
    if len({cue.text.strip() for _, cue in parts}) == 1:
        return last
    texts = []
    for part, cue in reversed(parts):
        assigned = _ASSIGNED.search(text[max(part.start() - 12, 0) : part.start()])
        texts.append(f"{assigned[1]}={cue.text.strip()}" if assigned else cue.text.strip())
    # Semicolons mark parts whose order matters.
    return last._replace(text=(", " if is_list else "; ").join(texts), start=parts[-1][1].start)
