"""A closing or opening sentence that picks one option, such as "Therefore, Output (b) is better"."""

import re

from saucepan.answers import clauses

# Sentences are looked at in this much of a reply's end.
END_CHARS = 2000

_SO = r"(?:so|therefore|thus|hence|overall|on\sbalance|in\s(?:conclusion|summary|short)|ultimately"
_SO += r"|(?:after|based\son|having|considering)\s[^,§]{1,60}(?=,)),?\s"
_BETTER = (
    r"(?:better|best|preferred|preferable|superior|stronger|correct|right|winner"
    r"|(?:more|most)\s(?:accurate|appropriate|helpful|likely|suitable))"
)
_KIND = r"(?:sentiment|category|classification|label|priority|severity|risk(?:\slevel)?|urgency|intent|recommendation)"
# It is matched against a sentence in which each option is a run of §, and the first is the one that is picked.
_PICK = re.compile(
    rf"""(?:\A|[,;]\s(?:and\s)?(?={_SO}))(?P<so>{_SO})?(?:i\s(?:think|believe|conclude)\s(?:that\s)?)?(?:
        (?:the\s)?§+(?:['’]s\s(?:answer|response))?(?:\swins|\sis\s(?:\w+ly\s)?(?:the\s)?{_BETTER}(?:(?<!right)(?<!correct)\s(?!than)\w+|\s(?:one|option|choice|answer))?)?
            (?:\sthan\s§+|\sof\sthe\s(?:two|three))?
        |(?:i|we)(?:['’]d|['’]ll|\swould|\swill|\sshould)?\s(?:(?:recommend|suggest|choose|prefer|issue)\s(?:an?\s(?:full\s)?|to\s|we\s)?)?§+
            (?:\s(?:it|this|them|the)(?:\s\w+){{0,2}}?)?
        |(?:it['’]s|(?:this|it)(?:\s\w+)?\s(?:is|(?:should|must|has\sto)\sbe)|(?:the|my)\s(?:overall\s)?{_KIND}\sis|the\s{_BETTER}\s\w+\sis
            |(?:i|we)(?:['’]d|\swould)?\s(?:classify|label|rate|mark)\s(?:\w+\s){{1,3}}as|(?(so)(?:\w+\s){{1,5}}is|(?!)))
            \s(?:\w+ed\sas\s)?(?:an?\s|clearly\s|to\s)?§+(?:\sthe\s\w+|\s(?:issue|problem|request|ticket|case|risk|priority))?
    )(?:\s(?:overall|here))?(?:(?:,?\s(?:because|since|given|as\sit)|(?<=wins):)\s.*)?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_UNDECIDED = re.compile(r"\b(?:not|no|never|neither|if|whether|unless|only|but|though|although)\b|n['’]t\b", re.I)
_GOES_BACK = re.compile(r"(?i)\b(?:however|but|instead|although|if)\b|[.\n]\s*(?:no|not|denied)\b")


def picked(text: str, mention: re.Pattern[str]) -> str | None:
    """Return the `mention` of an option that the last sentence picks, or that the first does and no other unsettles."""
    sentences = re.split(
        r"[.!]\s+|(?:\s✅)?\n+|\s[-–—]\s(?=\w+\s\w)", text[-END_CHARS:].replace("*", "").rstrip(" .!\n")
    )
    # An option alone on the last line may end a list of them.
    if (last := _picked_by(sentences[-1], mention)) and not text.endswith(f"\n{last}"):
        return last
    if len(text) > END_CHARS or _GOES_BACK.search(text) or clauses.CONDITION.search(text):
        return None
    first = _picked_by(sentences[0], mention)
    return first if first and all(_picked_by(each, mention) in (None, first) for each in sentences[1:]) else None


def _picked_by(sentence: str, mention: re.Pattern[str]) -> str | None:
    masked = mention.sub(lambda option: "§" * len(option[0]), sentence)
    if "§" not in masked or not (pick := _PICK.search(masked)) or clauses.CONDITION.search(masked):
        return None
    option = mention.search(sentence, pick.start())
    return option[0] if option and not _UNDECIDED.search(re.split(r"\s(?:because|since)\s|:", pick[0])[0]) else None
