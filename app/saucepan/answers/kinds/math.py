"""A formula. Those that are spelt differently are compared symbolically."""

from saucepan.answers import formulas
from saucepan.answers.kinds import Kind
from saucepan.answers.matching.formulas import FormulaMatcher

KIND = Kind(
    lambda text, options: formulas.identify(text),
    formulas.at_cue,
    formulas.stated,
    formulas.uncued,
    lambda options, judge: FormulaMatcher(options),
    is_single_value=True,
)
