from saucepan.reading.answers import choices
from saucepan.reading.answers.kinds import Kind

KIND = Kind(
    lambda text, options: choices.identify_labelled(text),
    choices.at_cue,
    choices.uncued,
    example="one letter, such as B",
)
