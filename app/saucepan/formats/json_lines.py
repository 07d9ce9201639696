"""Files of JSON Lines, gzipped or not, with each fault reported by file and line."""

import codecs
import contextlib
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from saucepan.errors import Invalid, RequestError

_GZIP_MAGIC = b"\x1f\x8b"


def numbered_lines(path: Path) -> Iterator[tuple[str, bytes]]:
    """Each line that is not blank, with its place as `file:line`."""
    number = 0
    try:
        with path.open("rb") as file:
            lines = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
            for number, line in enumerate(lines, 1):
                if content := line.removeprefix(codecs.BOM_UTF8).strip():
                    if content.startswith(b"["):
                        raise Invalid(
                            f"{path}:{number}: is a JSON array; write one object a line, as `jq -c '.[]'` does"
                        )
                    yield f"{path}:{number}", content
    except (OSError, EOFError, zlib.error) as error:
        place = f"{path}:{number + 1}" if number else path
        raise Invalid(f"{place}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


@contextlib.contextmanager
def located(place: str | Path) -> Iterator[None]:
    """Put `place` before the text of any fault in the input."""
    try:
        yield
    except RequestError as error:
        error.detail = f"{place}: {error.detail}"
        error.args = (error.detail,)
        raise
