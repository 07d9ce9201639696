"""The template filters, which turn values into text and markup."""

import re
from datetime import UTC, date, datetime

import msgspec
from markupsafe import Markup, escape

from saucepan.core import wording

# An override would show an answer's own characters reversed, so it is named. The other controls are dropped, since one
# of them could end the isolation of <bdi> early.
_DIRECTION_CONTROLS = {
    **dict.fromkeys([0x202A, 0x202B, 0x202C, *range(0x2066, 0x206A)], ""),
    0x202D: "⟨U+202D⟩",
    0x202E: "⟨U+202E⟩",
}
# Punctuation after a link is not part of it, but a pair of brackets within it is.
_LINK = re.compile(r"""(https?://(?:[^\s<>"()⟨]|\([^\s<>"()⟨]*\))+(?<![.,;:!?'\]}]))""", re.IGNORECASE)


def user_text(text: str) -> Markup:
    """Return a user's text as markup that cannot change the direction of our words around it."""
    return Markup("<bdi>{}</bdi>").format(text.translate(_DIRECTION_CONTROLS))


def with_links(value: object) -> Markup:
    """Return a user's text or JSON value as `user_text` does, with its http and https addresses as links."""
    text = value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    link = Markup('<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>')
    return Markup("<bdi>{}</bdi>").format(_wrap_odd(_LINK.split(text.translate(_DIRECTION_CONTROLS)), link))


def with_code(message: str) -> Markup:
    """Return one of our messages with the names that it has in backticks as code. It may quote a user's text."""
    return _wrap_odd(re.split(r"`([^`]+)`", message.translate(_DIRECTION_CONTROLS)), Markup("<code>{}</code>"))


def shorten(text: str, length: int) -> str:
    """Cut out the middle of a long text. Its end is kept, since that is where long answers most often differ."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def json_value(written: str) -> str:
    """Return a JSON value for display: a string without its quotes, unless it would then look like another type."""
    if written.startswith('"'):
        text = msgspec.json.decode(written, type=str)
        if text[:1].isalpha() and text not in ("true", "false", "null"):
            return text
    return written


def score(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def percent(share: float) -> str:
    """Return a measured share to one decimal place, but never round it to none or all."""
    if share < 0.001:
        return f"{100 * share:.1g}%"
    return f"{min(round(100 * share, 1), 99.9 if share < 1 else 100):g}%"


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def thousands(number: float) -> str:
    return f"{number:,.12g}"


def month_day(day: date) -> str:
    return f"{day:%b} {day.day}"


def ago(time: datetime) -> str:
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now"


def _wrap_odd(pieces: list[str], template: Markup) -> Markup:
    """Join the pieces that `re.split` gave, with each match put into the template."""
    return Markup().join(template.format(piece) if place % 2 else escape(piece) for place, piece in enumerate(pieces))


FILTERS = {
    each.__name__: each
    for each in (
        user_text,
        with_links,
        with_code,
        shorten,
        json_value,
        score,
        percent,
        wording.dollars,
        sentence,
        thousands,
        wording.counted,
        month_day,
        ago,
    )
} | {"exact_percent": wording.percent}
