"""A formula. Those that are spelt differently are compared symbolically."""

from saucepan.reading.answers import formulas
from saucepan.reading.answers.kinds import Kind
from saucepan.reading.symbolic import FormulaMatcher

KIND = Kind(
    lambda text, options: formulas.identify(text),
    formulas.at_cue,
    formulas.uncued,
    lambda options, judge: FormulaMatcher(options),
    is_single_value=True,
)
