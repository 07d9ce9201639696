"""The debate log that a file of questions is written to, and resumed from."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from saucepan.core.settings import CERTIFIED_SETTINGS, Options, SessionOptions, Settings, merge
from saucepan.debates.protocols import PlayedRound
from saucepan.debates.questions import Question
from saucepan.errors import Invalid
from saucepan.formats.decoding import convert, decode
from saucepan.formats.json_lines import located, numbered_lines
from saucepan.inputs.reduced import reduce_round
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import AgentInput, DebateInput

_ALWAYS_LOGGED = ("protocol", "answer_kind", "max_rounds", "top_k")


class DebateLog:
    """A log that grows by whole debates. `done` holds their ids. It refuses to mix the debates of two set-ups."""

    def __init__(self, path: Path, settings: Settings, models: Sequence[str]) -> None:
        if path.suffix == ".gz":
            raise Invalid(f"{path}: a log that can be resumed is not gzipped; name a .jsonl file")
        self._path = path
        defaults = merge(Options(protocol=settings.protocol))
        changed = [name for name in CERTIFIED_SETTINGS if getattr(settings, name) != getattr(defaults, name)]
        self._set_up = {name: getattr(settings, name) for name in (*_ALWAYS_LOGGED, *changed)}
        self._set_up["metadata"] = {"models": models}
        self.done: set[str] = set()
        try:
            with path.open("a+b") as file:
                file.seek(0)
                whole, newline, partial = file.read().rpartition(b"\n")
                # Only a line that this class began, and that an interruption cut, is ever dropped.
                if partial.startswith(b'{"id":"') and not _is_json(partial):
                    file.truncate(len(whole + newline))
                    partial = b""
        except OSError as error:
            raise Invalid(f"{path}: cannot be written: {error.strerror}") from None
        self._separator = b"\n" if partial else b""
        for place, content in numbered_lines(path):
            with located(place):
                self._add_done(decode(content, DebateInput))

    def _add_done(self, logged: DebateInput) -> None:
        names_models = logged.settings and "models" in (logged.settings.metadata or {})
        if names_models and logged.settings != convert(self._set_up, SessionOptions):
            raise Invalid("was run with other models or settings; give those again to resume, or name a new --out")
        self.done.add(str(logged.id))

    def append(self, question: Question, settings: Settings, rounds: Sequence[PlayedRound]) -> None:
        line = {
            "id": question.id,
            "group": question.group,
            "question": settings.question,
            "gold": question.gold,
            "settings": self._set_up,
            "rounds": [{"agents": _agents(played, settings)} for played in rounds],
        }
        with self._path.open("ab") as file:
            file.write(self._separator + msgspec.json.encode(line) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.done.add(question.id)
        self._separator = b""


def _agents(played: PlayedRound, settings: Settings) -> list[dict[str, Any]]:
    """Return each agent with its own answer. A verdict would show only the vote that the answer joined."""
    parsed = read_round(decode(msgspec.json.encode(played.agents), list[AgentInput]), settings.reading)
    pairs = zip(reduce_round(parsed, settings.reading), played.texts, strict=True)
    return [agent | {"text": text} for agent, text in pairs]


def _is_json(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=Raw)
    except msgspec.DecodeError:
        return False
    return True
