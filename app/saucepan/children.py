"""Child processes, for work that holds the GIL too long or that must be killed at a deadline."""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import IO, Any, Generic, TypeVar, cast


class ChildDied(Exception):
    """The child ended before it answered."""


class Child:
    """A running `python -m module`, spoken to in pickles. It ends when its input closes.

    It inherits `pass_fds`, and gets their numbers as its arguments.
    """

    def __init__(self, module: str, pass_fds: tuple[int, ...] = ()) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, pass_fds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=pass_fds,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self.ready = False

    @property
    def exit_status(self) -> int | None:
        return self._process.poll()

    def wait_until_ready(self) -> None:
        if not self.ready:
            self._receive()
            self.ready = True

    def ask(self, message: object) -> Any:
        self.wait_until_ready()
        self.tell(message)
        return self._receive()

    def tell(self, message: object) -> None:
        try:
            pickle.dump(message, self._input)
            self._input.flush()
        except (OSError, ValueError) as error:
            raise ChildDied from error

    def _receive(self) -> Any:
        try:
            return pickle.load(self._output)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise ChildDied from error

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._input, self._output):
            with contextlib.suppress(OSError):
                pipe.close()


C = TypeVar("C", bound=Child)


class Pool(Generic[C]):
    """Idle children of one kind. Callers bound how many they borrow at once."""

    def __init__(self, start: Callable[[], C]) -> None:
        self._start = start
        self._idle: list[C] = []
        atexit.register(self.close)
        if hasattr(os, "register_at_fork"):
            # Two processes on one pipe would read each other's replies.
            os.register_at_fork(after_in_child=self._idle.clear)

    def warm(self) -> None:
        """Start a child now, so that the next borrower does not wait for its imports."""
        if not self._idle:
            self._idle.append(self._start())

    @contextlib.contextmanager
    def borrow(self) -> Iterator[C]:
        """A child that is left by an exception may be in the middle of a reply, so it is killed."""
        child = self._take()
        try:
            yield child
        except BaseException:
            child.kill()
            raise
        self._idle.append(child)

    def _take(self) -> C:
        while True:
            try:
                child = self._idle.pop()
            except IndexError:
                return self._start()
            if child.exit_status is None:
                return child
            child.kill()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().kill()


def lower_priority(niceness: int) -> None:
    """Make this child leave a busy core to the worker, so that one tenant's heavy rounds delay no small ones."""
    if hasattr(os, "nice"):
        os.nice(niceness)


class Parent:
    """The child's end of the conversation."""

    def __init__(self) -> None:
        # Ctrl-C and a supervisor's SIGTERM reach the whole group, while the parent still has requests to finish.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        self._output = sys.stdout.buffer
        sys.stdout = sys.stderr
        self.reply("ready")

    def messages(self) -> Iterator[Any]:
        with contextlib.suppress(EOFError):
            while True:
                yield pickle.load(sys.stdin.buffer)

    def reply(self, message: object) -> None:
        try:
            pickle.dump(message, self._output)
            self._output.flush()
        except BrokenPipeError:
            os._exit(0)
