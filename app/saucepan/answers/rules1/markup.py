"""Markdown and LaTeX around an answer."""

import re

_COMMAND = re.compile(r"\\(?:boxed|fbox|text|textbf|textit|textrm|mathrm|mathbf|mbox|bf)\s{0,4}\{")
# Mathematics between delimiters. A dollar sign with a digit straight after it is money, and closes nothing.
FORMULA = re.compile(
    r"\$\$(?:[^$\\]|\\.){1,800}+\$\$|(?<!\\)\$(?:[^$\\]|\\.){1,500}+\$(?!\d)"
    r"|\\\[(?:[^\\]|\\[^\[\]]){1,800}+\\\]|\\\((?:[^\\]|\\[^()]){1,500}+\\\)",
    re.DOTALL,
)
_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_PAIRS = [(mark, mark) for mark in ("**", "__", "*", "`", "$$", "$", '"', "'")]
_PAIRS += [(r"\(", r"\)"), (r"\[", r"\]"), ("“", "”"), ("{{", "}}")]
_MOST_LAYERS = 8


def closing_brace(text: str, start: int, end: int) -> int | None:
    """Where the brace that was opened just before `start` closes, if it does before `end`."""
    depth = 1
    for brace in _BRACE.finditer(text, start, end):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return brace.start()
    return None


def unwrap(text: str) -> str:
    """`text` without the emphasis, quotes, math delimiters and boxes that enclose all of it."""
    for _ in range(_MOST_LAYERS):
        text = text.strip()
        inner = _inside(text) or (text.endswith((".", "!")) and _inside(text[:-1]))
        if not inner:
            break
        text = inner
    return text.strip()


def _inside(text: str) -> str | None:
    if command := _COMMAND.match(text):
        whole = closing_brace(text, command.end(), len(text)) == len(text) - 1
        return text[command.end() : -1] if whole else None
    for opening, closing in _PAIRS:
        if text.startswith(opening) and text.endswith(closing):
            inner = text[len(opening) : -len(closing)]
            if closing not in inner.replace("\\$", "") or opening == "{{":
                return inner
    return None
