"""The small files that commands read and write."""

import os
from pathlib import Path

import msgspec

from saucepan.core.profiles import Profile
from saucepan.errors import Invalid
from saucepan.formats.decoding import decode
from saucepan.formats.json_lines import located


def read_profile(path: Path | None) -> Profile:
    if path is None:
        return Profile()
    with located(path):
        try:
            return decode(path.read_bytes(), Profile)
        except OSError as error:
            raise Invalid(f"cannot be read: {error.strerror}") from None


def pretty(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"


def check_target(path: Path | None, *inputs: Path) -> None:
    """Fail before the long work, rather than after it."""
    if path is None:
        return
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise Invalid(f"{path}: cannot be written; name a file in a folder that exists")
    if path.resolve() in [each.resolve() for each in inputs]:
        raise Invalid(f"{path} is also an input, which writing would destroy; name another file")


def write(path: Path, text: str) -> None:
    try:
        path.write_text(text, "utf-8")
    except OSError as error:
        raise Invalid(f"{path}: cannot be written: {error.strerror}") from None
