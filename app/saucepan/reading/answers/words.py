"""Answers of kind `text`."""

import re
import unicodedata

from saucepan.reading.answers.cues import Cue
from saucepan.reading.answers.markup import FORMULA, unwrap

# Unicode normalisation is quadratic in a run of combining marks, so a long text goes a piece at a time.
_PIECE = re.compile(r".{1,200}[\u0300-\u036f\u1161-\u11ff\u3099\u309a\uff9e\uff9f]{0,30}", re.DOTALL)
_EMPHASISED = re.compile(r"\*\*[^*\n]+\*\*|\"[^\"\n]+\"|“[^”\n]+”|`[^`\n]+`")
_CLAUSE_END = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:St|Dr|Mr|Ms|Mt|Jr|vs))(?<!\bMrs)[.!][*_]{0,2}(?:\s|\Z)|\n|。"
    r"|,?\s(?:because|since)\s|,\s(?:as|which|so|but|not)\s|;\s|\s[—–]\s"
)
# What follows "the answer is" can be a remark on the answer rather than the answer.
_REMARK = re.compile(
    r"(?:not|correct|incorrect|right|wrong|accurate|valid|consistent|the\ssame|different|based|supported"
    r"|as\sfollows|unchanged|confirmed|given|in\sline|a\smatter|unclear|also|more|less|obtained|rounded|either)\b",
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
    if not clause or _REMARK.match(clause) or clause.endswith((":", "?")):
        return None
    return unwrap(clause.removesuffix("**") if clause.count("**") == 1 else clause)


def _normalise(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
