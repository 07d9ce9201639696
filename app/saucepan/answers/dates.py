"""Dates whose month is named or whose year comes first. In 03/05/2020 day and month are in doubt, so it stays text."""

import re

from saucepan.answers.values import Identity

_NAMES = """
january jan januar janvier janv enero janeiro gennaio januari января январь
february feb februar février févr febrero fevereiro febbraio februari февраля февраль
march mar märz mars marzo março maart марта март
april apr avril abril aprile апреля апрель
may mai mayo maio maggio mei мая май
june jun juni juin junio junho giugno июня июнь
july jul juli juillet julio julho luglio июля июль
august aug août agosto augustus августа август
september sep sept septembre septiembre setembro settembre сентября сентябрь
october oct oktober okt octobre octubre outubro ottobre октября октябрь
november nov novembre noviembre novembro ноября ноябрь
december dec dezember dez décembre diciembre dezembro dicembre декабря декабрь
"""
MONTHS = {name: number for number, line in enumerate(_NAMES.strip().splitlines(), 1) for name in line.split()}

_DAY = r"(?:the\s)?(?P<day>\d\d?)(?:st|nd|rd|th|er|\.|º)?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_YEAR = r"(?:,?[\s-](?:del?\s|of\s)?(?P<year>\d{4})(?:\s(?:года|г))?)?"
_FORMS = [
    re.compile(rf"(?:on\s)?{form}\.?", re.IGNORECASE)
    for form in (
        rf"{_DAY}[\s-](?:of\s|de\s)?{_MONTH}{_YEAR}",
        rf"{_MONTH}\s{_DAY}{_YEAR}",
        r"(?P<year>\d{4})(?P<mark>[-/])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>\d{4})\s?[年년]\s?(?P<month>\d\d?)\s?[月월]\s?(?P<day>\d\d?)\s?[日일]",
    )
]
_TIME = re.compile(r"(\d\d?)(?::(\d\d))?\s?([ap])\.?m\.?", re.IGNORECASE)


def identify(text: str) -> Identity | None:
    """Read a date, or a time of day with a.m. or p.m."""
    if len(text) > 40:
        return None
    if time := _TIME.fullmatch(text):
        return Identity(f"{int(time[1])}:{time[2] or '00'} {time[3].lower()}m", text)
    key = iso_date(text)
    return Identity(key, text) if key else None


def iso_date(text: str) -> str | None:
    """Return a date as 2020-03-05, or as --03-05 if it has no year."""
    for form in _FORMS:
        if match := form.fullmatch(text):
            month = int(match["month"]) if match["month"].isdecimal() else MONTHS.get(match["month"].lower(), 0)
            if 1 <= month <= 12 and 1 <= int(match["day"]) <= 31:
                return f"{match['year'] or '-'}-{month:02}-{int(match['day']):02}"
    return None
