"""State that a forked process must not share with its parent."""

import os
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that each process creates for itself.

    The process id is checked on every use, because a server that forks from C need not run Python's fork hooks. A child
    keeps its parent's value unused, so that no finalizer touches a socket that the parent still needs.
    """

    def __init__(self, create: Callable[[], T]) -> None:
        self._create = create
        self._values = {os.getpid(): create()}

    @property
    def is_inherited(self) -> bool:
        """True in a child that has not yet asked for its own value."""
        return os.getpid() not in self._values

    def get(self) -> T:
        if self.is_inherited:
            return self._values.setdefault(os.getpid(), self._create())
        return self._values[os.getpid()]
