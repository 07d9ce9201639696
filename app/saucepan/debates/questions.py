"""A file of questions, and the debate log that is written from it and resumed."""

import hashlib
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from saucepan.core.limits import ShortText
from saucepan.core.settings import AnswerKind, ReadingOptions, Settings
from saucepan.debates.protocols import Played
from saucepan.errors import Invalid, invalid
from saucepan.reading.decoding import decode
from saucepan.reading.documents import DebateInput, answer_text
from saucepan.reading.lines import located, numbered_lines
from saucepan.reading.outcomes import named_answer


class _Line(Struct):
    question: Annotated[str, Meta(pattern=r"\S")]
    gold: Raw
    id: ShortText | int | None = None
    group: ShortText | int | None = None


class Question(NamedTuple):
    id: str
    group: str
    text: str
    gold: str


def read_questions(path: Path, kind: AnswerKind) -> list[Question]:
    """A question with no `id` is named by its text, so that resuming survives edits to the rest of the file."""
    questions: dict[str, Question] = {}
    repeats: dict[str, int] = {}
    for place, content in numbered_lines(path):
        with located(place):
            line = decode(content, _Line)
            gold = answer_text(line.gold, "gold") or ""
            named_answer(gold, ReadingOptions(kind), "gold")
            digest = hashlib.sha256(" ".join(unicodedata.normalize("NFC", line.question).split()).encode()).hexdigest()[
                :12
            ]
            repeats[digest] = repeats.get(digest, 0) + 1
            id = f"{digest}-{repeats[digest]}" if line.id is None else str(line.id)
            if id in questions:
                raise invalid("id", f"{id} is that of an earlier question")
            questions[id] = Question(id, digest if line.group is None else str(line.group), line.question, gold)
    if not questions:
        raise Invalid(f'{path} has no questions; write one a line, as {{"question": "…", "gold": "…"}}')
    return list(questions.values())


class DebateLog:
    """A log that grows by whole debates."""

    def __init__(self, path: Path) -> None:
        if path.suffix == ".gz":
            raise Invalid(f"{path}: a log that can be resumed is not gzipped; name a .jsonl file")
        self._path = path
        self.done: set[str] = set()
        try:
            with path.open("a+b") as file:
                file.seek(0)
                whole, newline, torn = file.read().rpartition(b"\n")
                # Only a line that this class began, and that an interruption cut, is ever dropped.
                if torn.startswith(b'{"id":"') and not _is_json(torn):
                    file.truncate(len(whole + newline))
                    torn = b""
        except OSError as error:
            raise Invalid(f"{path}: cannot be written: {error.strerror}") from None
        self._separator = b"\n" if torn else b""
        for place, content in numbered_lines(path):
            with located(place):
                self.done.add(str(decode(content, DebateInput).id))

    def append(self, question: Question, settings: Settings, rounds: Sequence[Played]) -> None:
        line: dict[str, Any] = {"id": question.id, "group": question.group, "gold": question.gold}
        names = ("protocol", "answer_kind", "max_rounds", "top_k")
        line["settings"] = {name: getattr(settings, name) for name in names}
        line["rounds"] = [{"agents": _agents(played)} for played in rounds]
        with self._path.open("ab") as file:
            file.write(self._separator + msgspec.json.encode(line) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._separator = b""


def _agents(played: Played) -> list[dict[str, Any]]:
    pairs = zip(played.verdict.agents, played.texts, strict=True)
    return [msgspec.structs.asdict(agent) | {"text": text} for agent, text in pairs]


def _is_json(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=Raw)
    except msgspec.DecodeError:
        return False
    return True
