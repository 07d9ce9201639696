"""The spool: a private folder of sessions that wait to be sent, which outlasts the process that wrote them.

Processes share it without locks. A file appears whole, by a rename, and never changes. It is removed only once the
service has its rounds, and if two processes send the same round, the service stores it once.
"""

import contextlib
import hashlib
import logging
import os
import re
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

import platformdirs

logger = logging.getLogger("saucepan.client")

# A folder, True for the user's own, or None for no spool.
SpoolOption = str | os.PathLike[str] | bool | None

MAX_FILES = 10_000
MAX_BYTES = 256 * 2**20
# A file that is still partial after this long was left by a process that was killed.
WRITE_SECONDS = 3600

# Names sort by time. The TypeScript client names its files alike, so the bound holds for both together.
_NAME = re.compile(r"\d{16}-(?P<account>\w{24})-(?P<session>\w{24})-(?P<size>\d+)-\w{8}\.(?P<suffix>json|part)")


class Spool:
    """The files of one `account`, which is a service's URL with a key. No method raises for the disk's sake."""

    def __init__(self, option: SpoolOption, account: str) -> None:
        self.folder = _folder(option)
        self._account = _digest(account)
        # The process that wrote each file. After a fork, the parent's files are still the parent's to deliver.
        self._writers: dict[str, int] = {}
        self._failing = False

    def write(self, id: str, content: bytes, replacing: Iterable[str]) -> str | None:
        """Store a session in place of its earlier files. Return the new file's name, or None if it was not stored."""
        if self.folder is None:
            return None
        stem = f"{time.time_ns() // 1000:016}-{self._account}-{_digest(id)}-{len(content)}-{secrets.token_hex(4)}"
        partial, name = f"{stem}.part", f"{stem}.json"
        try:
            if len(content) > MAX_BYTES:
                raise OSError(f"session {id} is larger than the whole spool")
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with open(self.folder / partial, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(self.folder / partial, self.folder / name)
        except OSError as error:
            self.remove([partial])
            if not self._failing:
                logger.warning("undelivered sessions wait in memory only, as the spool cannot be written: %s", error)
            self._failing = True
            return None
        self._failing, self._writers[name] = False, os.getpid()
        self.remove(replacing)
        self._enforce_bound()
        return name

    def sessions(self, id: str | None = None) -> list[list[str]]:
        """Return the names of each session's files, oldest first. With `id`, return only that session's."""
        found: dict[str, list[str]] = {}
        for file in self._files():
            is_parents = self._writers.get(file[0], os.getpid()) != os.getpid()
            if file["suffix"] == "part" and age_seconds(file[0]) > WRITE_SECONDS:
                self.remove([file[0]])
            elif (file["account"], file["suffix"]) == (self._account, "json") and not is_parents:
                found.setdefault(file["session"], []).append(file[0])
        wanted = None if id is None else _digest(id)
        return [names for session, names in found.items() if wanted in (None, session)]

    def read(self, name: str) -> bytes | None:
        with contextlib.suppress(OSError):
            return self._path(name).read_bytes()
        return None

    def has(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._writers.pop(name, None)
            with contextlib.suppress(OSError):
                self._path(name).unlink()

    def _path(self, name: str) -> Path:
        assert self.folder, "only a spool with a folder gives out names"
        return self.folder / name

    def _files(self) -> list[re.Match[str]]:
        """Return every account's files, oldest first. A user's folder may hold other files too."""
        try:
            names = os.listdir(self.folder) if self.folder else []
        except OSError:
            return []
        return [file for name in sorted(names) if (file := _NAME.fullmatch(name))]

    def _enforce_bound(self) -> None:
        size = 0
        for count, file in enumerate(reversed(self._files()), 1):
            size += int(file["size"])
            if count > MAX_FILES or size > MAX_BYTES:
                logger.warning("the spool in %s is full, so its oldest session is dropped", self.folder)
                self.remove([file[0]])


def age_seconds(name: str) -> float:
    """Return how long ago the file with this name was written."""
    return time.time() - int(name.partition("-")[0]) / 1e6


def _folder(option: SpoolOption) -> Path | None:
    if option is not True:
        return Path(os.path.abspath(os.path.expanduser(option))) if option else None
    # A user with no home folder has no spool.
    with contextlib.suppress(RuntimeError):
        if (folder := platformdirs.user_state_path("saucepan", appauthor=False)).is_absolute():
            return folder
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
