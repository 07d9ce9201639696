"""Gathering a reply's tool calls, which arrive whole or in fragments."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from saucepan.formats.decoding import ABSENT, decode_part

# Broken JSON, for a call that was cut off before its arguments. Empty text would mean that it has none.
CUT_OFF = "{"


class ToolCall(NamedTuple):
    """A call that a model made. `arguments` is JSON text, which is broken if the reply was cut off."""

    name: str
    arguments: str


class Function(Struct, gc=False):
    name: str | None = None
    arguments: Raw = ABSENT
    # OpenAI's custom tools take free text.
    input: Any = None


class ListedCall(Struct, gc=False):
    """A member of `tool_calls`, as OpenAI writes it and as most others do."""

    index: int | None = None
    id: Any = None
    function: Function | None = None
    custom: Function | None = None


@dataclass(slots=True)
class _Call:
    name: str
    id: object
    fragments: list[str] = field(default_factory=list)

    def is_followed_by(self, name: str, id: object, arguments: str) -> bool:
        """Return whether a fragment begins another call. Some servers give every call the index 0."""
        if not name or not self.name:
            return False
        closed = bool(self.fragments) and self.fragments[-1].endswith("}")
        return name != self.name or bool(id and self.id and id != self.id) or (closed and arguments.startswith("{"))


@dataclass(slots=True)
class ToolCalls:
    _calls: list[_Call] = field(default_factory=list)
    _by_index: dict[Hashable, _Call] = field(default_factory=dict)

    def add(self, name: object, arguments: str) -> None:
        """Add a whole call."""
        self._calls.append(_Call(name if isinstance(name, str) else "", None, [arguments]))

    def add_fragment(self, index: Hashable, name: object, arguments: str, id: object = None) -> None:
        """Add a part of the streamed call at `index`."""
        name = name if isinstance(name, str) else ""
        call = self._by_index.get(index)
        if call is None or call.is_followed_by(name, id, arguments):
            call = self._by_index[index] = _Call(name, id)
            self._calls.append(call)
        call.name = call.name or name
        if arguments:
            call.fragments.append(arguments)

    def begin_call(self, index: Hashable, name: object, arguments: str) -> None:
        """Add a call whose arguments may follow. If they do, those given here are an empty placeholder."""
        self.add_fragment(index, name, "" if "".join(arguments.split()) == "{}" else arguments)

    def clear(self) -> None:
        self._calls.clear()
        self._by_index.clear()

    def continue_call(self, index: Hashable, arguments: str) -> None:
        """Add arguments to the call at `index`, if one began there. A tool that the provider runs itself is no call."""
        if index in self._by_index:
            self.add_fragment(index, None, arguments)

    def add_listed(self, calls: Iterable[ListedCall], path: str, *, streamed: bool = False) -> None:
        for call in calls:
            if call.custom and (call.custom.name or call.custom.input) and not (call.function and call.function.name):
                name, arguments = call.custom.name, free_text_arguments(call.custom.input)
            elif call.function:
                name, arguments = call.function.name, arguments_text(call.function.arguments, path)
            else:
                continue
            if streamed:
                self.add_fragment(call.index, name, arguments, call.id)
            elif name or arguments:
                self.add(name, arguments)

    def gathered(self, *, finished: bool) -> list[ToolCall]:
        """Return the calls. Unless the reply is known to have `finished`, missing arguments may be yet to come."""
        calls = []
        for call in self._calls:
            if call.name:
                arguments = "".join(call.fragments)
                calls.append(ToolCall(call.name, arguments if arguments or finished else CUT_OFF))
            elif call.fragments:
                # The chunk that named it is missing.
                calls.append(ToolCall("", CUT_OFF))
        return calls

    @property
    def streamed(self) -> bool:
        return bool(self._by_index)

    def __len__(self) -> int:
        return len(self._calls)


def arguments_text(raw: Raw, path: str) -> str:
    """Return arguments as JSON text, whether they came as that or as a value. Numbers keep their digits."""
    written = bytes(raw)
    if written.startswith(b'"'):
        text: str = decode_part(raw, str, path)
        return text
    return "" if written == b"null" else written.decode(errors="replace")


def free_text_arguments(text: object) -> str:
    return msgspec.json.encode({"input": text}).decode()
