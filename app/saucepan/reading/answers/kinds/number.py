from saucepan.reading.answers import numbers
from saucepan.reading.answers.kinds import Kind

KIND = Kind(
    lambda text, options: numbers.identify_loosely(text),
    numbers.at_cue,
    numbers.uncued,
    example="a number, such as 12.5",
)
