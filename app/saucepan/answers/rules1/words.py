"""Answers of kind `text`."""

import re
import unicodedata

from saucepan.answers.rules1.cues import Cue
from saucepan.answers.rules1.markup import FORMULA, unwrap

# Unicode normalisation is quadratic in a run of combining marks, so a long text goes a piece at a time.
_PIECE = re.compile(r".{1,200}[\u0300-\u036f\u1161-\u11ff\u3099\u309a\uff9e\uff9f]{0,30}", re.DOTALL)
_EMPHASISED = re.compile(r"\*\*[^*\n]+\*\*|\"[^\"\n]+\"|“[^”\n]+”|`[^`\n]+`")
_CLAUSE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Dr|Mr|Ms|Mt|Jr|vs))(?<!\bMrs)[.!][*_]{0,2}(?:\s|\Z)|\n|。"
    r"|,?\s(?:because|since)\s|,\s(?:as|which|so|but|not)\s|;\s|\s[—–]\s"
)
# What follows "the answer is" can be a remark on the answer rather than the answer.
_REMARK = re.compile(
    r"(?:not|(?:in)?correct|right(?!\s[a-z]{4})|wrong|accurate|consistent|the\ssame|different|based|supported"
    r"|as\sfollows|unchanged|confirmed|given|in\s(?:line|agreement)|a\smatter|(?:un)?clear|also|obtained|rounded"
    r"|either|(?:more|less)(?=\s[a-z])|reasonable|helpful|useful|verified|identical|similar|plausible|justified"
    r"|satisfactory|derived|well\b.\w+ed)\b",
    re.IGNORECASE,
)
# After "Answer:", up to this many words are the answer however they begin: "Not guilty".
MOST_LABEL_WORDS = 3
_DECLINING = re.compile(
    r"(?:sorry\b|i(?:['’]m|\sam)\s(?:sorry|not\s(?:sure|able)|unable|unsure)|i\sapologi[sz]e"
    r"|i\s(?:do\snot|don['’]t)\s(?:know|have)|i\s(?:can\s?not|can['’]t|won['’]t))",
    re.IGNORECASE,
)


def identify(text: str) -> tuple[str, str] | None:
    key = text.lower() if text.isascii() else _normalise(_normalise(text).casefold())
    key = " ".join(key.split())
    if key.endswith((".", "!")):
        key = key[:-1].rstrip()
    return (key, text.strip()) if key else None


def at_cue(cue: Cue) -> str | None:
    if cue.form == "option":
        return None
    if cue.form == "enclosed":
        return unwrap(cue.text)
    # Emphasis that was opened before the cue closes either straight after it or after the answer.
    text = re.sub(r"\A(?:\s*:)?(?:[*_]{1,2}:?(?=\s))?\s*", "", cue.text)
    marked = _EMPHASISED.match(text) or FORMULA.match(text)
    if marked and not re.match(r"\s?(?:,|or|and)\s[*$\"`\\]", text[marked.end() :]):
        return unwrap(marked[0])
    clause = _CLAUSE_END.split(text, 1)[0].strip()
    is_terse = cue.is_label and len(clause.split()) <= MOST_LABEL_WORDS
    if not clause or (_REMARK.match(clause) and not is_terse) or clause.endswith((":", "?")):
        return None
    return unwrap(clause.removesuffix("**") if clause.count("**") == 1 else clause)


def uncued(text: str) -> str | None:
    """The whole text, unless it declines: agents that all say "I don't know" have agreed on nothing."""
    return None if _DECLINING.match(text) else text


def _normalise(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
