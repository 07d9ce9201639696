"""The visible part of a reply: without reasoning blocks, special tokens, or anything after an end token."""

import re
from typing import NamedTuple

_NAMES = (
    r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|scratchpad|reflection|inner_monologue|commentary|analysis)"
)
_MARKER = re.compile(
    rf"""(?=[<\[◁])(?:
    (?P<open><{_NAMES}(?:\s\w{{1,20}}=[^<>]{{1,60}})?>|\[THINK\]|◁think▷|<\|(?:begin_of|start)_(?:thought|thinking)\|>
        |<\|channel>|<\|channel\|>(?:analysis|commentary))
    |(?P<close></{_NAMES}>|\[/THINK\]|◁/think▷|<\|end(?:_of)?_(?:thought|thinking)\|>
        |<channel\|>|<\|channel\|>final(?:\s?<\|constrain\|>\w{{1,10}})?(?:<\|message\|>)?)
    |(?P<end><[|｜](?:im_end|eo[tms](?:_id)?|endoftext|return|end[_▁]of[_▁](?:text|sentence|turn)(?:_token)?
        |user|im_start\|>user|start_header_id\|>user)(?:[|｜]>)?|<end_of_turn>|<turn\|>|</s>|<eos>|\[\|endofturn\|\])
    |(?P<turn_end><\|end\|>)
    |<\|(?:im_)?start\|>assistant|<[|｜](?!(?:begin|end)_of_box)[\w▁]{{1,40}}[|｜]>|<pad>)""",
    re.IGNORECASE | re.VERBOSE,
)
# gpt-oss, when its server strips the special tokens, leaves the names of its channels in the text.
_BARE_ANALYSIS = re.compile(r"\s{0,4}(?:analysis[A-Z]|commentary\sto=)")
_BARE_FINAL = "assistantfinal"
# AutoGen's agents are told to end with this word.
_STOP_WORD = re.compile(r"(?<![\w\"'])[*]{0,2}TERMINATE[*.]{0,3}\s{0,20}\Z")


class Visible(NamedTuple):
    """`pieces` are the ranges of the reply that make up `text`."""

    text: str
    pieces: list[tuple[int, int]]

    def offset_in_reply(self, offset: int) -> int:
        for start, end in self.pieces:
            if offset < end - start:
                return start + offset
            offset -= end - start
        return offset


def visible(reply: str) -> Visible:
    pieces = _pieces(reply)
    text = "".join(reply[start:end] for start, end in pieces)
    if stop_word := _STOP_WORD.search(text, max(len(text) - 40, 0)):
        text = text[: stop_word.start()] or text
    return Visible(text, pieces)


def _pieces(reply: str) -> list[tuple[int, int]]:
    position = 0
    if (final := reply.rfind(_BARE_FINAL)) >= 0:
        position = final + len(_BARE_FINAL)
    elif _BARE_ANALYSIS.match(reply):
        return []
    if not any(mark in reply for mark in "<[◁"):
        return [(position, len(reply))]
    pieces: list[tuple[int, int]] = []
    hidden = False
    for marker in _MARKER.finditer(reply, position):
        if not hidden:
            pieces.append((position, marker.start()))
        if marker["close"]:
            if not hidden:
                # Chat templates often open the block in the prompt, so only its end shows.
                pieces.clear()
            hidden = False
        elif marker["open"]:
            hidden = True
        elif not hidden and (marker["end"] or marker["turn_end"]):
            # In gpt-oss's format <|end|> closes one message of several.
            is_last = marker["end"] or not reply.startswith(("<|start|>assistant", "<|channel|>"), marker.end())
            if is_last:
                return pieces
        position = marker.end()
    return pieces if hidden else [*pieces, (position, len(reply))]
