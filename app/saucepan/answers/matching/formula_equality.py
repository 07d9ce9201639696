"""Whether two formulas are exactly equal. Only the child process imports this, since SymPy is slow to load.

Math-Verify's own comparison is that of a lenient grader: it rounds, ignores case, and drops what it cannot parse. So
only its parser is used, and only on notation that it is known to read whole. SymPy must then prove the equality.
"""

import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import sympy
from latex2sympy2_extended.latex2sympy2 import ConversionConfig, NormalizationConfig, latex2sympy

from saucepan.answers.formulas import split_unit
from saucepan.answers.markup import unwrap

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\(?:left|right|displaystyle|q?quad)(?![a-z])|(?<!\\)\\[,;! ]|[~$]", " "),
        (r"\\[dt](frac|binom)", r"\\\1"),
        (r"\\frac\s?(\d)\s?(\d)", r"\\frac{\1}{\2}"),
        (r"(?:√|(?<!\\)\bsqrt)\(([^()]*)\)", r"\\sqrt{\1}"),
        (r"√(\d+|[a-z])|\\sqrt\s?(\d|(?<=\s)[a-z])", r"\\sqrt{\1\2}"),
        (r"π|(?<![\\A-Za-z])pi\b", r"\\pi "),
        (r"(?<![\\A-Za-z])(sin|cos|tan|ln|log|exp)(?=\()", r"\\\1"),
        (r"\*\*", "^"),
        (r"(?<=\d)\{,\}(?=\d{3}(?!\d))", ""),
        (r"_\{(\w)\}", r"_\1"),
        (r"\\leq?(?:slant)?(?![a-z])|<=", "≤"),
        (r"\\geq?(?:slant)?(?![a-z])|>=", "≥"),
        (r"\\neq?(?![a-z])", "≠"),
        (r"\\lt(?![a-z])", "<"),
        (r"\\gt(?![a-z])", ">"),
        (r"\\in(?![a-z])", "∈"),
        (r"\\cup(?![a-z])", "∪"),
        (r"\\pm(?![a-z])", "±"),
    )
]
_SYMBOLS = str.maketrans({"−": "-", "×": r"\times ", "·": r"\cdot ", "∞": r"\infty ", "²": "^2", "³": "^3"})
_CONJUNCTION = re.compile(r",?\s*(?:\\text\{\s*(?:and|or)\s*\}|\s(?:and|or)\s)")
_GREEK = "alpha|beta|delta|epsilon|theta|lambda|mu|nu|rho|sigma|tau|phi|psi|omega|Omega|Delta"
_KNOWN = re.compile(
    rf"""(?:\\(?:frac|sqrt|pi|cdot|times|div|binom|infty|(?:arc)?(?:sin|cos|tan)|sec|csc|cot|(?:sin|cos|tan)h|ln|log|exp
    |lfloor|rfloor|lceil|rceil|{_GREEK})(?![A-Za-z])|[A-Za-z\d\s.+*/^_!|(){{}}\[\]-])++""",
    re.VERBOSE | re.ASCII,
)
# 1/2x, a base, digits side by side, a double factorial, an inverse function, a transpose, a derivative, and dots.
_MISREAD = re.compile(
    r"/\s?\d+[A-Za-z(]|\d_|\d\s+\d|!!|(?<![a-z])[A-Za-z]\^\{?-1\}?\s?\(|\^\{?[TH]|(?<![\\A-Za-z])d\s?[A-Za-z\\]|\.\.|\^\("
)
# Such letters may be a word, a name or matrices, so they are not reordered as the factors of a product would be.
_WORD = re.compile(r"(?<![\\A-Za-z])(?:[A-Za-z]{3,}|[A-Z][A-Za-z])")
_TOKEN = re.compile(r"\\[{}]|\\\\|.", re.DOTALL)
_BRACKETED = re.compile(r"(\\\{|[(\[])(.*?)(\\\}|[)\]])", re.DOTALL)
_MATRIX = re.compile(r"\\begin\{([pb]matrix)\}(.*)\\end\{\1\}", re.DOTALL)
_VARIABLE = re.compile(rf"(?:[A-Za-z]|\\(?:{_GREEK}))(?:_\w)?(?:\([a-z]\))?")
_REVERSED = {">": "<", "≥": "≤"}
_UNORDERED = (",", "∪")


class Group(NamedTuple):
    """A list, tuple, interval, matrix or relation. `marks` are the brackets or signs that hold its members together."""

    marks: str
    members: tuple[Any, ...]
    # What the group assigns a value to, as in x = 2.
    variable: str = ""


def same(first: str, second: str) -> bool:
    left, right = (split_unit(unwrap(each))[0].strip() for each in (first, second))
    if _is_words(left) or _is_words(right):
        return _words(left) == _words(right)
    if sorted(_WORD.findall(_normalised(left))) != sorted(_WORD.findall(_normalised(right))):
        return False
    return _equal(parsed(first), parsed(second))


@functools.lru_cache(4096)
def parsed(formula: str) -> Any:
    """Return the formula as a SymPy expression or a `Group` of them. Raise `ValueError` for unknown notation."""
    return _parse(_normalised(split_unit(unwrap(formula))[0]))


def _is_words(formula: str) -> bool:
    return formula != "pi" and re.fullmatch(r"[A-Za-z][A-Za-z ]+", formula) is not None


def _words(formula: str) -> list[str]:
    return (formula.lower() if len(formula) > 3 or formula.lower() in ("yes", "no") else formula).split()


def _normalised(formula: str) -> str:
    for pattern, replacement in _REWRITES:
        formula = pattern.sub(replacement, formula)
    if not re.search("[<>≤≥≠]", formula):
        formula = _CONJUNCTION.sub(", ", formula)
    if not re.search(r"[(\[]|\\\{", formula):
        formula = re.sub(r"(?<![\d.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)", lambda number: number[0].replace(",", ""), formula)
    return formula.translate(_SYMBOLS)


def _parse(formula: str) -> Any:
    formula = formula.strip()
    if matrix := _MATRIX.fullmatch(formula):
        rows = [row for row in matrix[2].split("\\\\") if row.strip()]
        return Group("matrix", tuple(Group("row", tuple(map(_parse, row.split("&")))) for row in rows))
    for separators in (";", ",", "=<>≤≥≠∈", "∪"):
        parts, marks = _split(formula, separators)
        if marks and separators == "=<>≤≥≠∈" and formula.count("±") != 1:
            return _relation(parts, marks)
        if marks and len(separators) == 1:
            return Group(separators, tuple(map(_parse, parts)))
    if formula.count("±") == 1:
        return Group(",", tuple(_parse(formula.replace("±", sign)) for sign in "+-"))
    if (bracketed := _BRACKETED.fullmatch(formula)) and (parts := _split(bracketed[2], ",")[0])[1:]:
        return Group("," if bracketed[1] == "\\{" else bracketed[1] + bracketed[3], tuple(map(_parse, parts)))
    return _expression(formula)


def _split(formula: str, separators: str) -> tuple[list[str], str]:
    """Split at the separators that are outside all brackets. Return the parts, and the separators that were found."""
    parts, marks, depth, start = [], "", 0, 0
    for token in _TOKEN.finditer(formula):
        depth += (token[0][-1] in "([{") - (token[0][-1] in ")]}")
        if depth < 0:
            return [formula], ""
        if depth == 0 and token[0] in separators:
            parts.append(formula[start : token.start()])
            marks, start = marks + token[0], token.end()
    return [*parts, formula[start:]], marks


def _relation(sides: list[str], marks: str) -> Group:
    if all(mark in _REVERSED for mark in marks):
        sides, marks = sides[::-1], "".join(_REVERSED[mark] for mark in reversed(marks))
    name = sides[0].strip()
    is_assignment = (
        marks in ("=", "∈")
        and _VARIABLE.fullmatch(name)
        and name not in re.findall(_VARIABLE, re.sub(r"\\[a-z]+", "", sides[-1]))
    )
    return Group(marks, tuple(map(_parse, sides)), name if is_assignment else "")


def _expression(formula: str) -> Any:
    if not _KNOWN.fullmatch(formula) or _MISREAD.search(formula):
        raise ValueError(formula)
    expression = latex2sympy(
        formula,
        normalization_config=NormalizationConfig(basic_latex=False, boxed="none"),
        conversion_config=ConversionConfig(lowercase_symbols=False),
    )
    if not isinstance(expression, sympy.Expr):
        raise ValueError(formula)
    with sympy.evaluate(False):
        exact = expression.xreplace({each: sympy.Rational(str(each)) for each in expression.atoms(sympy.Float)})
    if (value := exact.doit()).has(sympy.nan, sympy.zoo):
        raise ValueError(formula)
    return value


def _equal(left: Any, right: Any) -> bool:
    if _variables(left) != _variables(right):
        # x = 2 is 2, and x = 1, x = 2 is 1, 2. But x = 2 is not y = 2, and x = 1, y = 2 is no plain list.
        named, plain = (left, right) if _variables(left) else (right, left)
        if len(_variables(named)) == 1 and not _variables(plain) and _equal(_values(named), plain):
            return True
    if not isinstance(left, Group) or not isinstance(right, Group):
        return not isinstance(left, Group) and not isinstance(right, Group) and _is_equal_value(left, right)
    if left.marks != right.marks or len(left.members) != len(right.members):
        return False
    if left.marks in _UNORDERED:
        return _variables(left) == _variables(right) and _equal_in_any_order(left.members, right.members)
    if all(map(_equal, left.members, right.members)):
        return True
    return left.marks in ("=", "≠", "<", "≤") and _is_same_relation(left, right)


def _variables(value: Any) -> set[str]:
    if isinstance(value, Group) and value.marks == ",":
        return {variable for member in value.members for variable in _variables(member)}
    return {value.variable} if isinstance(value, Group) and value.variable else set()


def _values(value: Any) -> Any:
    if isinstance(value, Group) and value.marks == ",":
        return Group(",", tuple(map(_values, value.members)))
    return value.members[1] if isinstance(value, Group) and value.variable else value


def _equal_in_any_order(left: Sequence[Any], right: Sequence[Any]) -> bool:
    rest = list(right)
    for member in left:
        index = next((index for index, other in enumerate(rest) if _equal(member, other)), None)
        if index is None:
            return False
        del rest[index]
    return True


def _is_equal_value(left: Any, right: Any) -> bool:
    if left == right or (difference := sympy.expand(left - right)) == 0:
        return True
    return bool(sympy.simplify(difference) == 0)


def _is_same_relation(left: Group, right: Group) -> bool:
    """Return whether one relation is the other, rearranged and multiplied by a constant."""
    if any(isinstance(side, Group) for side in left.members + right.members):
        return False
    first, second = (relation.members[0] - relation.members[1] for relation in (left, right))
    if not first.free_symbols or not second.free_symbols:
        return False
    ratio = sympy.simplify(first / second)
    return bool(ratio.is_number and (ratio.is_positive or (ratio.is_negative and left.marks in "=≠")))
