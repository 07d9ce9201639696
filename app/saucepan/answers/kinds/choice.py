"""The letter of an option, or the letters of several."""

from saucepan.answers import choices
from saucepan.answers.kinds import Kind
from saucepan.answers.non_answers import is_non_answer

KIND = Kind(
    lambda text, options: choices.identify_labelled(text),
    choices.at_cue,
    choices.stated,
    choices.uncued,
    example="one letter, such as B",
    spans=lambda found, text, options: choices.spans(found, text),
    is_single_value=True,
    # "(D) Not enough information" is an option like any other.
    is_non_answer=lambda text, options: is_non_answer(text, options.non_answers) and not choices.is_labelled(text),
)
