"""Removing reasoning blocks, where a model tries out answers that it may not give."""

import re

_NAMES = "think|thinking|thought|reasoning|seed:think|scratchpad"
_MARKER = re.compile(
    rf"(?=[<\[◁])(?:(?P<open><(?:{_NAMES})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|channel>|<\|channel\|>(?:analysis|commentary))"
    rf"|(?P<close></(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|<channel\|>|<\|channel\|>final(?:<\|message\|>)?)"
    r"|<\|(?:im_end|eot_id|endoftext|end|return|(?:begin|end)_of_solution)\|>|<end_of_turn>|</s>)",
    re.IGNORECASE,
)


def visible_text(text: str) -> str:
    if not any(mark in text for mark in "<[◁"):
        return text
    kept: list[str] = []
    position, hidden = 0, False
    for marker in _MARKER.finditer(text):
        if not hidden:
            kept.append(text[position : marker.start()])
        if marker["close"]:
            if not hidden:
                # Chat templates often open the block in the prompt, so only its end shows.
                kept.clear()
            hidden = False
        elif marker["open"]:
            hidden = True
        position = marker.end()
    if not hidden:
        kept.append(text[position:])
    return "".join(kept)
