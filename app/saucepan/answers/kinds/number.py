"""A number with its unit, or a list, range or bound of numbers."""

from saucepan.answers import number_search
from saucepan.answers.kinds import Kind

KIND = Kind(
    lambda text, options: number_search.identify(text),
    number_search.at_cue,
    number_search.stated,
    number_search.uncued,
    example="a number, such as 12.5",
    spans=lambda found, text, options: number_search.spans(found),
    is_single_value=True,
)
