"""Words, which must be the same apart from case, spacing and markup."""

from saucepan.answers import clauses, texts, verdict_fields
from saucepan.answers.kinds import Kind

KIND = Kind(
    lambda text, options: verdict_fields.identify(text) or texts.identify(text),
    stated=lambda text: clauses.yes_or_no(text) or text,
    is_non_answer=lambda text, options: verdict_fields.is_non_answer(text, options.non_answers),
)
