"""Checks of the settings that declare answers."""

from saucepan.answers import answer_options, answer_pattern
from saucepan.core.settings import ReadingOptions
from saucepan.errors import invalid


def check(options: ReadingOptions, at: str) -> None:
    """Raise `Invalid` if answers cannot be read under these options. `at` is the settings' path."""
    if options.answer_pattern and (problem := answer_pattern.problem_with(options.answer_pattern)):
        raise invalid(f"{at}answer_pattern", problem)
    if options.answer_options and (problem := answer_options.problem_with(options.answer_options)):
        raise invalid(f"{at}answer_options", problem)
    if options.answer_fields and options.answer_kind != "json":
        raise invalid(f"{at}answer_fields", f"needs answer_kind json, not {options.answer_kind}; set that too")
    for path in options.answer_fields or ():
        if not all(part.strip() for part in path.split(".")):
            raise invalid(f"{at}answer_fields", f"has {path!r}, which is not a dotted path such as order.amount")
