"""Output. Results go to standard output, and progress and remarks to standard error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

T = TypeVar("T")

# Markup is off, so that an answer such as "[bold]" is shown as written.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def printable(text: str) -> str:
    """Models' and users' text, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def show(text: str = "", style: str | None = None) -> None:
    out.print(printable(text), style=style)


def say(text: str) -> None:
    err.print(printable(text))


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for place, head in enumerate(heads):
        drawn.add_column(head, justify="right" if place else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*row)
    if out.measure(drawn).maximum >= out.width:
        # Closer columns are easier to read than broken words.
        drawn.padding = (0, 0, 0, 0)
    out.print(drawn, soft_wrap=False)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    columns = (TextColumn(description, markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=err, redirect_stdout=out.is_terminal) as bar:
        task = bar.add_task(description, total=total or (len(items) if isinstance(items, Sequence) else None))
        done = 0
        for done, item in enumerate(items, 1):
            yield item
            bar.update(task, completed=done)
        bar.update(task, total=done)
