"""Tool calls that a model wrote as text, as it does where its server has no parser for them."""

import json
import re

from saucepan.answers import json_values
from saucepan.providers.tool_calls import ToolCall

# The name before the arguments, as written by Qwen, Hermes, Llama, Anthropic, Mistral, GLM and ReAct, or as in code.
_NAME = re.compile(
    r"""(?:<function=|<invoke\sname="|\[TOOL_CALLS\]|<tool_call>\s?|^Action:\s|\A\[?(?=[a-z][\w.]*\(\{))([\w.-]{1,100})
    (?:"?>|\[ARGS\]|\s{1,4}Action\sInput:|\()?\s*
    |<tool_call>\s{0,4}\{\s{0,4}"name":\s?"([\w.-]{1,100})",\s{0,4}"(?:arguments|parameters)":\s?""",
    re.MULTILINE | re.VERBOSE,
)
# Every match of `_NAME` has one of these, and looking for them first is much faster in a long reply.
_MARKS = ("<", "[TOOL_CALLS]", "Action:", "({")
_PARAMETER = re.compile(
    r"""<(?:parameter=|parameter\sname="|arg_key>)([\w.-]{1,100})(?:"?>|</arg_key>\s{0,4}<arg_value>)
    ((?:[^<]|<(?!/parameter>|/arg_value>))*+)</\w+>\s*""",
    re.VERBOSE,
)
_CLOSING = re.compile(r"(?:[\s)\]}]|</[\w:]{1,20}>|<tool_call>(?=\s*<))*+")


def calls_in(text: str) -> list[ToolCall]:
    """Return the calls that the text ends with."""
    if not any(mark in text for mark in _MARKS):
        return []
    calls, name = [], _NAME.search(text)
    while name:
        position, parameters = name.end(), {}
        while parameter := _PARAMETER.match(text, position):
            parameters[parameter[1]], position = parameter[2].strip("\n"), parameter.end()
        if not parameters and text.startswith("{", position) and (end := json_values.end_of_value(text, position)):
            arguments, position = text[position:end], end
        else:
            arguments = "{" + ", ".join(f'"{key}": {_as_json(value)}' for key, value in parameters.items()) + "}"
        calls.append(ToolCall(name[1] or name[2], arguments))
        closing = _CLOSING.match(text, position)
        if closing is None or closing.end() == len(text):
            return calls if parameters or position > name.end() or "</" in text[position:] else []
        name = _NAME.match(text, closing.end())
    return []


def _as_json(value: str) -> str:
    return value if json_values.end_of_value(value, 0) == len(value) else json.dumps(value)
