"""Markdown and LaTeX around an answer."""

import re

_COMMAND = re.compile(r"\\(?:boxed|fbox|text|textbf|textit|textrm|texttt|mathrm|mathbf|mbox|bf)\s{0,4}\{")
# Mathematics between delimiters. A dollar sign with a digit straight after it is money, and closes nothing.
FORMULA = re.compile(
    r"\$\$(?:[^$\\]|\\.){1,800}+\$\$|(?<!\\)\$(?:[^$\\]|\\.){1,500}+\$(?!\d)"
    r"|\\\[(?:[^\\]|\\[^\[\]]){1,800}+\\\]|\\\((?:[^\\]|\\[^()]){1,500}+\\\)",
    re.DOTALL,
)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_PAIRS = [(mark, mark) for mark in ("***", "**", "__", "*", "_", "``", "`", "$$", "$", '"', "'")]
_PAIRS += [(r"\(", r"\)"), (r"\[", r"\]"), ("“", "”"), ("{{", "}}"), ("‘", "’"), ("„", "“"), ("«", "»"), ("「", "」")]
_PAIRS += [(f"<{tag}>", f"</{tag}>") for tag in ("b", "i", "u", "em", "strong", "code", "p")]
_OPENERS = frozenset(opening[0] for opening, _ in _PAIRS)
_FENCED = re.compile(r"```(?:[\w+-]{0,20}[ \t]{0,4}\r?\n)?(.*)```", re.DOTALL)
# Underscores are part of a name such as __init__.
_IDENTIFIER = re.compile(r"_[a-z_]{1,40}_")
_BOLD = re.compile(r"(?<![\w*)])\*\*(?=\S)([^*\n]{1,500}?)\*\*(?![A-Za-z\d*])")
_MOST_LAYERS = 8


def closing_brace(text: str, start: int, end: int) -> int | None:
    """Return where the brace that was opened just before `start` closes, if it does before `end`."""
    depth = 1
    for brace in _BRACE.finditer(text, start, end):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
    return None


def unwrap(text: str) -> str:
    """Return `text` without the emphasis, quotes, math delimiters and boxes that enclose all of it."""
    for _ in range(_MOST_LAYERS):
        text = text.strip()
        if text[:1] not in _OPENERS:
            break
        inner = _inside(text) or (text.endswith((".", "!", "。")) and _inside(text[:-1]))
        if not inner:
            break
        text = inner
    return text.strip()


def without_bold(text: str) -> str:
    return _BOLD.sub(r"\1", text) if "**" in text else text


def _inside(text: str) -> str | None:
    if fenced := _FENCED.fullmatch(text):
        return None if "```" in fenced[1] else fenced[1]
    if _IDENTIFIER.fullmatch(text):
        return None
    if command := _COMMAND.match(text):
        whole = closing_brace(text, command.end(), len(text)) == len(text) - 1
        return text[command.end() : -1] if whole else None
    for opening, closing in _PAIRS:
        if text.startswith(opening) and text.endswith(closing):
            inner = text[len(opening) : -len(closing)]
            if closing not in inner.replace("\\$", "") or opening == "{{":
                return inner
    return None
