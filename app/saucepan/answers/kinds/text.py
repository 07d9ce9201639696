"""Words, which must be the same apart from case, spacing and markup."""

from saucepan.answers import fields, words
from saucepan.answers.kinds import Kind

KIND = Kind(
    lambda text, options: fields.identify(text) or words.identify(text),
    is_non_answer=lambda text, options: fields.is_non_answer(text, options.non_answers),
)
