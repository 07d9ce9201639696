"""Where an answer ends in running text.

Everything is kept, apart from what is known to be harmless: a reason, an explanation, or a sign-off. So a word that is
not listed here, in any language, makes the answer longer and keeps it apart from others.
"""

import re
from collections.abc import Callable

from saucepan.answers.dates import MONTHS
from saucepan.answers.markup import FORMULA, unwrap

MOST_SENTENCES = 100

# Says whether some text is a whole answer, such as a number, of which the next sentence cannot be a part.
AtomicTest = Callable[[str], object]

_LEAD = re.compile(
    r"(?:\s*[:：])?(?:(?:[*_]{1,2}|</(?:b|strong)>)[:：]?(?=\s))?[\s✅]*(?:>\s(?=\D)|[-–—]\s(?=[^\n]*+(?!\n\s*[-–—]\s))(?=[^\d$]))?"
)
BREAK = re.compile(r"[.!?][*_\"”]{0,3}(?:\s+|\Z)|[。！？।]\s*|\s*?\n\s*")
_ABBREVIATION = re.compile(
    r"(?<![\w'’°])(?:[A-Z]|(?i:St|Dr|Mrs?|Mt|Jr|Sr|Prof)|Ms|Gen|vs?|[a-z]\.[a-z]|approx|ca|Rs)\Z"
)
_SUBJECT = r"(?:it|its|this|that|these|those|they|their|he|she|his|her|there|i(?=['’]|\s[a-z]{2})|we|you|my|our)\b"
_VERB = r"(?:is|are|was|were|has|have|had|does|do|did|can|cannot|could|will|would|should|must|may)(?:n['’]?t)?\b"
_BECAUSE = (
    r"(?:because|given\sthat|weil|denn|parce\squ|puisqu|porque|ya\sque|pois|perché|poiché|omdat|потому\sчто|так\sкак"
    r"|поскольку|ponieważ|çünkü)"
)
_REASON = re.compile(
    rf"""[,;]?\s\(?(?:{_BECAUSE}|since\s{_SUBJECT}|as\s(?:{_SUBJECT}\s(?:\w+\s){{0,2}}?{_VERB}|(?:shown|stated|explained)\b))
    |,\s(?:since\s(?!\d)|due\sto\s|based\son\s|according\sto\s|car\s|da\s|i\s(?:think|believe)\b
        |as\s(?!(?:long|well|soon|far|much|many|of|an?|if)\b)|which\s(?!(?:is|lies)\s(?:located\s)?in\b)
        |not\s(?!(?:including|counting|for|if|when|on|in|before|after|until|unless|with|without|to|yet|always)\b))
    |[，,、]?(?:因为|因為|なぜなら)""",
    re.VERBOSE,
)
# After a number, a letter or a yes, these also begin an explanation.
_ASIDE = re.compile(
    rf"""(?:[,;:]|\s[—–-]|—)\s?(?:(?:so|and\s(?:so|{_SUBJECT})|i\.e\.|meaning|making|since|as\s(?!long|well|of))\b
        |(?i:{_SUBJECT}|the\s(?:\w+\s){{1,4}}?{_VERB}))
    |\s\((?:[^()]{{0,60}}\d\s?[+×*=÷]\s?[\d$]|(?i:{_SUBJECT}|see|from|since|as|rounded|confidence)\b)""",
    re.VERBOSE,
)
# The answer goes on after its reason: "B, not A, and D", "refund, because it broke, but only half".
_RESUMES = re.compile(r",\s(?:and|or|but|plus)\s(?:\(?\w\)?\W*\Z|(?:only|also|then)\s)")
# An answer in bold or quotes ends there, before a description ("**Paris**, the capital of France") or a new sentence.
_MARKED = re.compile(
    r"""(\*\*[^*\n]+\*\*|"[^"\n]+"|“[^”\n]+”|`[^`\n]+`)
    (?:,\s(?:the|an?|who|which|where|(?:up|down)\sfrom|compared)\s
        |(?:\.|(?<=\.\*\*))\s+(?=[A-Z])(?!(?:But|However|Then|Also|And|Next|Although|Plus)\b))""",
    re.VERBOSE,
)
CONDITION = re.compile(
    r"\b(?:(?<!the\s)(?<!not\s)(?<!differ\s)only\s(?:if|when|with|for|on|in|after|before|until|during|within|up|to|as|at|by|under)"
    r"|but\s(?:only|not|you|just)|unless|except|provided\s(?:that|you|it|the|they)|(?:as|so)\slong\sas|on\scondition"
    r"|subject\sto|aber\snur|nur\s(?:wenn|mit)|seulement\ssi|sauf|solo\ssi|только\sесли)\b|但是?只|除非|ただし",
    re.IGNORECASE,
)
_BUT = r"but|however|(?:al)?though|aber|jedoch|allerdings|maar|mais|cependant|toutefois|per[oò]|tuttavia|sin\sembargo"
_BUT += "|porém|но|однако"
# These words grant a point that the reply then sets aside: "Such slips are normally minor."
CONCESSION = r"\b(?:normally|usually|typically|ordinarily|in\sprinciple|at\sfirst)\b"
BUT = re.compile(rf"\b(?:{_BUT})\b", re.IGNORECASE)
# After an answer, a "but" in its own sentence or near the start of the next objects to it.
OBJECTION = re.compile(rf"[^.!\n]{{0,300}}?(?:[.!\n]\W{{0,6}}(?:\w+,?\s){{0,2}})?{BUT.pattern}", re.IGNORECASE)
_RESERVATION = re.compile(
    rf"\b(?:{_BUT}|if|when|once|until|assuming|depend\w+|wenn|falls|sofern|si|siempre|cuando|se|desde|если)\b", re.I
)
_RESTRICTION = re.compile(
    rf"{_RESERVATION.pattern}|\b(?:within|up\sto|only|after|before|must|needs?|requires?|required"
    r"|nur|innerhalb|bis|seulement|sous|jusqu|solo|dentro|hasta|até|только|до)\b",
    re.IGNORECASE,
)
_CONTRAST = re.compile(
    rf"[*_]{{0,2}}(?:(?:{_BUT}|yet|if|only|assuming|just|then)\b|但|不过|しかし|ただ)", re.IGNORECASE
)
_ALTERNATIVE = re.compile(r"(?:or|alternatively|unless|(?:but\s)?only|except|provided|also\s\(?\w\b)\b", re.IGNORECASE)
_COURTESY = (
    r"(?:(?:i\s)?hope\b|(?:please\s)?let\s(?:me|us)\sknow|feel\sfree|thanks?\b|happy\sto|good\sluck|is\sthere\sanything"
    r"|if\syou\s(?:have|need|want|['’]d|would)\s(?:any|more|further|other|like|me)|would\syou\slike|do\syou\s(?:want|need)"
    r"|this\s(?:is|does)\snot\s(?:a\ssubstitute|replace|\w+\sadvice)|(?:please|always)\s(?:consult|verify|confirm)"
    r"|(?:if\sthis\sis|in)\san\semergency"
    r"|bei\s(?:weiteren\s)?(?:rück)?fragen|ich\shoffe|j['’]espère|n['’]hésite|espero|no\sdudes?\b|fico\sà|spero|надеюсь"
    r"|希望|如[果有].{0,12}[问疑]|ご不明)"
)
_LAST_COURTESY = re.compile(rf"\n[\s*_]{{0,6}}{_COURTESY}[^\n]{{0,160}}\s*\Z", re.IGNORECASE)
_SIGN_OFF = re.compile(
    rf"""[\s*_#>(-]{{0,6}}(?:{_COURTESY}|let\sme\b|let['’]s\b|---|\[\[\s\#\#|</
    |(?:[a-z-]{{2,12}}\s){{0,2}}(?:explanation|reason(?:ing|s)?|rationale|justification|confidence|sources?|evidence|check
        |verification|analysis|feedback|comments?|thoughts?|proof|references?|why|solution|work|steps|critique|summary
        |begründung|erklärung|explication|explicación|justificación|объяснение|пояснение|проверка|解析|解释|理由|原因)
        [*_\s]{{0,3}}(?:[:：\n]|\Z))""",
    re.IGNORECASE | re.VERBOSE,
)
_EXPLANATION = re.compile(
    rf"""[*_(]{{0,2}}(?:{_SUBJECT}(?<!you)|{_BECAUSE}|(?:since|as|here|according|both|all|agents?|options?|other|based
        |therefore|thus|hence|so|to\s(?:check|verify|see|find)|note\sthat|in\s(?:fact|short|summary))\b
    |(?:the|an?)\s(?:\S+\s){{1,8}}?(?:{_VERB}|\w+(?:s|ed)\s))""",
    re.IGNORECASE | re.VERBOSE,
)
_STATEMENT = re.compile(rf"(?:(?!(?:who|which|that)\b)[^\s,;.]+\s){{1,8}}?{_VERB}")
_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)])\s")
NUMBERED_LIST = re.compile(r"1[.)]\s.{1,500}?\s2[.)]\s", re.DOTALL)
_TICKS = "✅✓✔☑🎉"
_AFTERWORD = re.compile(
    rf"(?:\b[A-Z][a-z]+|\d)[*]{{0,2}}((?:\s\[\d{{1,2}}\])+|\s\((?i:confidence)[^()]{{1,20}}\)|\s?[{_TICKS}])\Z"
)
_AFFIRMS = re.compile(r"(?i)(?:of course|indeed|absolutely|das|es|der|die|c['’]est|il|elle|le|la|el|это)\b")
_CLAUSE = re.compile(
    r"(?!(?:with\w*|for|in|on|at|to|as|by|under|per|from|during|\w+ly)\b)\w+\s(?:\w+\s)?[a-z]+s\s\w+\s"
)
_POLAR = re.compile(
    r"[*_\"]{0,2}(yes|true|ja|oui|s[íì]|sim|evet|да|(?P<no>no|false|nein|nee|non|não|hayır|нет))[*_\"]{0,2}"
    r"(?=[,;:.!\n]|\s[—–(-]|—|\s(?:because|since|as)\b|\s*\Z)",
    re.I,
)


def answer_at(text: str, is_atomic: AtomicTest) -> str:
    """Return the answer that `text` begins with."""
    text = without_lead(text)
    if text.startswith("```") and (fence := text.find("```", 3)) > 0:
        return text[: fence + 3]
    if polar := yes_or_no(text):
        return polar
    end, following = _sentence(text, 0)
    first = text[:end]
    if CONDITION.search(first) is None:
        if (marked := _MARKED.match(text)) and not _continues(text[marked.end() :]):
            return marked[1]
        reason = _REASON.search(first, 1)
        aside = _ASIDE.search(first, 1, reason.start() + 1 if reason else end)
        if aside and is_atomic(first[: aside.start()]):
            reason = aside
        if reason and not _continues(text[following:]) and not _RESUMES.search(first, reason.end()):
            return _tidy(first[: reason.start()])
    atomic = is_atomic(_tidy(first))
    for _ in range(MOST_SENTENCES):
        if following >= len(text):
            break
        next_end, after = _sentence(text, following)
        sentence, gap = text[following:next_end], text[end:following]
        if sentence.startswith("```") and (atomic or gap.startswith(".")):
            break
        if atomic:
            belongs = _continues(sentence) or (gap.isspace() and gap.count("\n") == 1 and is_atomic(sentence))
        else:
            belongs = _belongs(sentence, gap, text[:end])
        if not belongs:
            break
        end, following = next_end, after
    else:
        end = len(text)
    return _tidy(text[:end])


def yes_or_no(text: str) -> str | None:
    """Return the yes, no, true or false that `text` begins with, if the rest only gives a reason for it."""
    if (polar := _POLAR.match(text)) is None:
        return None
    rest = text[polar.end() :]
    words = rest.lstrip(" \n\r,;:.!—–-(")
    if CONDITION.search(rest) or (polar[1].lower() == "no" and re.match(r"\.\s?\d", rest)):
        return None
    if _SIGN_OFF.match(words):
        return polar[1]
    starts = (each.end() for each in BREAK.finditer(words))
    if any(_CONTRAST.match(words, start) and not _SIGN_OFF.match(words, start) for start in starts):
        return None
    if not words or re.match(rf"(?:{_BECAUSE}|since|as(?!\s(?:long|of|soon)))\b", words, re.IGNORECASE):
        return None if re.search(r",\sbut\s", words) else polar[1]
    is_new_sentence = rest.lstrip(" ")[0] in ".!\n\r"
    sentence = words[: _sentence(words, 0)[0]]
    # What limits a yes is the reason for a no: "No, the warranty only covers defects."
    limit = _RESERVATION if polar["no"] else _RESTRICTION
    is_limited = limit.search(_REASON.split(sentence, 1)[0]) and (not is_new_sentence or "you" in sentence.lower())
    if _CONTRAST.match(sentence) or is_limited:
        return None
    is_statement = _EXPLANATION.match(sentence) or _STATEMENT.match(sentence) or _AFFIRMS.match(sentence)
    return polar[1] if is_statement or ((is_new_sentence or _CLAUSE.match(sentence)) and _is_prose(sentence)) else None


def _is_prose(sentence: str) -> bool:
    """Return whether a sentence is too long to be a further answer or a qualifier, in any language."""
    is_long = len(re.findall(r"\s[a-zà-ÿа-я]", sentence)) > 1 or len(re.findall(r"[\u3040-\u9fff]", sentence)) > 6
    return is_long and not re.search(r"(?i)\b(?:then|also|and)\s", sentence[:12])


def without_lead(text: str) -> str:
    """Drop the colon, the space, and the end of emphasis that stand between a cue and its answer."""
    lead = _LEAD.match(text)
    return text[lead.end() :] if lead else text


def without_courtesy(text: str) -> str:
    """Drop a last line such as "Let me know if you need more", so that the answer before it closes the reply."""
    courtesy = _LAST_COURTESY.search(text, max(len(text) - 200, 0))
    return text[: courtesy.start()] if courtesy and text[: courtesy.start()].strip() else text


def last_line(text: str) -> str | None:
    """Return the last line without its markup, if it is short and stands apart, unlike the last item of a list."""
    before, _, line = text.rpartition("\n")
    return unwrap(line) if len(line) <= 60 and re.search(r"[.:!?。：\n][*\s]{0,4}\Z", before[-6:]) else None


def first_line(text: str) -> str | None:
    """Return the first line without its markup, if it is short and a paragraph of its own."""
    line, gap, _ = text.partition("\n\n")
    return unwrap(line) if gap and len(line) <= 60 and "\n" not in line else None


def first_sentence(text: str) -> str:
    text = without_lead(text)
    return text[: _sentence(text, 0)[0]]


def _sentence(text: str, start: int) -> tuple[int, int]:
    """Return where the sentence at `start` ends, before its full stop, and where the next one begins."""
    is_item = NUMBERED_LIST.match(text) if start == 0 else text[start - 1] != " " or text[start] in "-*•"
    opening = FORMULA.match(text, start) or (_ITEM.match(text, start) if is_item else None)
    is_money = opening and re.match(r"\$\d[^$]*[a-z]{3}\s", opening[0]) and "\\" not in opening[0]
    for stop in BREAK.finditer(text, opening.end() if opening and not is_money else start):
        if stop[0][0] != "." or "\n" in stop[0] or _ends_sentence(text, start, stop):
            # A question mark or a factorial is kept, and so are the quotes or emphasis that close after a full stop.
            marks = stop[0].rstrip()
            is_factorial = marks == "!" and text[stop.start() - 1 : stop.start()].isdigit()
            return stop.start() + (len(marks) if len(marks) > 1 or marks in "?？" or is_factorial else 0), stop.end()
    return len(text), len(text)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    before, after = text[max(stop.start() - 12, start) : stop.start()], text[stop.end() : stop.end() + 200]
    if not after:
        return True
    if before[-1:].isdigit():
        # German writes the day of a date with a full stop.
        return re.split(r"\W", after, maxsplit=1)[0].lower() not in MONTHS or bool(re.search(r"\d{3}\Z", before))
    if after[0].islower() or after[0].isdigit():
        return False
    if _ABBREVIATION.search(before):
        is_letter = len(before.strip("*(")) == 1
        is_initial = re.match(r"[A-Z]\.", after)
        explains = _EXPLANATION.match(after) or _SIGN_OFF.match(after) or (is_letter and _STATEMENT.match(after))
        return bool(explains) and not is_initial
    return True


def _continues(sentence: str) -> bool:
    return bool(_ALTERNATIVE.match(sentence) or (_CONTRAST.match(sentence) and CONDITION.search(sentence[:200])))


def _belongs(sentence: str, gap: str, answer: str) -> bool:
    """Return whether the next sentence may be part of an answer in words."""
    if _SIGN_OFF.match(sentence):
        return False
    if answer.endswith((":", ",")) or CONDITION.search(sentence) or _CONTRAST.match(sentence) or _continues(sentence):
        return True
    if re.search(r"\b(?:following|below|these)\b", answer[:200]):
        return True
    if _ITEM.match(sentence):
        return gap.count("\n") < 2 or bool(_ITEM.match(answer)) or len(answer.split()) > 3
    # After a whole sentence or an instruction, the next may say more. After a name, it can only explain it.
    if len(answer) > 200 or len(answer.split()) > 6 or _STATEMENT.match(answer):
        return not re.match(rf"(?i){_BECAUSE}|(?:this|that)\sis\sbecause", sentence)
    repeats = sentence.casefold().startswith(f"{answer.strip('*').casefold()} ")
    explains = repeats or (_EXPLANATION.match(sentence) and not re.search(r"\b(?:then|also)\s", sentence[:30]))
    is_name = not re.search(r"\s[a-z]{3,}\W*\Z", answer) or re.match(r"\W*(?:[a-z]|The\s|An?\s)", answer)
    is_remark = "\n" not in gap and _is_prose(sentence) and not re.search(r"\d", sentence)
    return not explains and not (is_name and (gap.count("\n") > 1 or (is_remark and not _RESTRICTION.search(sentence))))


def _tidy(answer: str) -> str:
    """Drop a citation or a stated confidence, and emphasis that was opened before the cue."""
    answer = answer.strip().removesuffix("です").removesuffix("입니다")
    if answer.endswith(("]", ")", *_TICKS)) and (afterword := _AFTERWORD.search(answer, max(len(answer) - 60, 0))):
        answer = answer[: afterword.start(1)]
    if answer.count("**") % 2 and answer.rstrip(".!").endswith("**"):
        answer = answer.rstrip(".!")[:-2]
    elif answer.endswith((".*", '."')) and answer.count(answer[-1]) == 1:
        answer = answer[:-1]
    return answer.removesuffix(".").rstrip() if not answer.endswith("..") else answer
