"""The process in which Math-Verify runs. It answers whether two formulas are equal, or dies at the deadline."""

import dataclasses
import faulthandler
import functools
import logging
import os
import re
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

from saucepan.children import Parent
from saucepan.memory import cap_memory
from saucepan.reading.answers.numbers import QUALIFIER

MEMORY_BYTES = 512 * 2**20

# Math-Verify's own list of units has single letters, and would take 2m for 2. Only units set as text are dropped.
_LATEX = LatexExtractionConfig(
    normalization_config=dataclasses.replace(LatexExtractionConfig().normalization_config, units=False)
)
_UNITS = re.compile(r"(?<=[\d}i)])[\s~]*(?:\\[,; ])?\\(?:text|mbox)\{[^{}\d]*\}(?:\^\{?[23]\}?)?\Z")
_BASE_OR_TIME = re.compile(r"(?<=\d)_\{?\d+|\b\d{1,2}:[0-5]\d\b")


@functools.lru_cache(4096)
def _parse(formula: str) -> list[Any]:
    formula = _UNITS.sub("", formula)
    parsed = parse(f"$\\boxed{{{formula}}}$", [_LATEX], parsing_timeout=None)
    return [_exact(each) for each in parsed if not isinstance(each, str)]


def _exact(expression: Any) -> Any:
    """Math-Verify rounds decimals to six places, so hand it each as the fraction that it spells."""
    floats = expression.atoms(sympy.Float)
    with sympy.evaluate(False):
        return expression.xreplace({each: sympy.Rational(str(each)) for each in floats}) if floats else expression


def _number(expression: Any) -> Any:
    value = expression.rhs if isinstance(expression, sympy.Eq) else expression
    return value.doit() if isinstance(value, sympy.Expr) and value.is_number else None


def _literal(formula: str) -> list[str]:
    """What Math-Verify would drop or misread: a word (as a product), a base, a time of day (as a ratio), "p.m."."""
    if re.fullmatch("[A-Za-z ]{4,}", formula):
        return formula.lower().split()
    parts = _BASE_OR_TIME.findall(formula) + QUALIFIER.findall(" ".join(re.findall(r"\\text\{[^{}]*\}", formula)))
    return [re.sub(r"[{}.]", "", part).lower() for part in parts]


def same(first: str, second: str) -> bool:
    if _literal(first) != _literal(second):
        return False
    left, right = _parse(first), _parse(second)
    if not left or not right:
        return False
    # It also takes any two numbers for equal when they are both tiny.
    a, b = _number(left[0]), _number(right[0])
    if a is not None and b is not None and a.is_Rational and b.is_Rational and a != b:
        return False
    return bool(verify(left, right, timeout_seconds=None) or verify(right, left, timeout_seconds=None))


def main() -> None:
    logging.disable()
    same("x+1", "1+x")  # loads the parser before any round's time begins
    cap_memory(MEMORY_BYTES)
    parent = Parent()
    with open(os.devnull, "w") as nowhere:
        for first, second, seconds in parent.messages():
            # This watchdog needs no GIL, so it also ends a single huge integer operation.
            faulthandler.dump_traceback_later(max(seconds, 0.001), file=nowhere, exit=True)
            try:
                equal = same(first, second)
            except Exception:
                equal = False
            faulthandler.cancel_dump_traceback_later()
            parent.reply(equal)


if __name__ == "__main__":
    main()
