"""Comparing the result of an explanation with the engine's value."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Function,
    Negative,
    Operator,
    Power,
    Product,
    Quotient,
    Spelling,
    Sum,
    Value,
    show,
)
from symprob.errors import SymprobError, Unsolved
from symprob.exact.cases import Undecided
from symprob.exact.constants import is_number, number_sign
from symprob.exact.logic import substituted
from symprob.exact.special_functions import beta_function
from symprob.model.facts import Unknown
from symprob.model.problem import Problem


class Disagreement(Unsolved):
    """An explanation does not lead to the engine's value, so one of them is wrong and neither may be shown."""


def confirm_result(problem: Problem, head: Formula, result: object, value: sp.Expr) -> None:
    """Raise `Disagreement` if the result, a number or a formula, is proved to differ from the value of `head`.

    Symbols are tried at one point of their ranges. A result of `nan` stands for one that would cost too much.
    """
    gap = evaluate_formula(show(result)) - value
    # Until its unknown constants are found, a law need not total 1, and so need not obey the rules of probability.
    if gap == 0 or gap.has(Unknown):
        return
    for point in problem.ranges.points(gap.free_symbols, 1):
        if is_number(at_point := substituted(gap, point)) and number_sign(at_point) in (-1, 1):
            raise Disagreement("finite.disagreement", question=head)


@contextmanager
def unless_inapplicable() -> Iterator[None]:
    """Give up an explanation whose premises are too costly, undefined or undecided, but not one that disagrees."""
    try:
        yield
    except Disagreement:
        raise
    # sympy raises the last of these where a case makes a modulus 0.
    except (SymprobError, Undecided, ZeroDivisionError):
        pass


def evaluate_formula(formula: Formula, indices: Mapping[sp.Basic, int] | None = None) -> sp.Expr:
    """The value of written arithmetic, with `indices` for the letters of the sums around it."""
    indices = indices or {}

    def value_of(part: Formula) -> sp.Expr:
        return evaluate_formula(part, indices)

    match formula:
        case Value(value) | Spelling(_, value):
            return sp.S(value.xreplace(indices))
        case Sum(terms):
            return sp.Add(*map(value_of, terms))
        case Product(factors):
            return sp.Mul(*map(value_of, factors))
        case Negative(operand):
            return -value_of(operand)
        case Quotient(numerator, denominator):
            return value_of(numerator) / value_of(denominator)
        case Power(base, exponent):
            return value_of(base) ** value_of(exponent)
        case Function("factorial" | "beta" as name, arguments):
            return (beta_function if name == "beta" else sp.factorial)(*map(value_of, arguments))
        case Function("binomial", arguments):
            items, chosen = map(value_of, arguments)
            return sp.Integer(math.comb(items, chosen)) if items.is_Integer else sp.binomial(items, chosen)
        case Operator("sum", body, Value(index), Value(low), Value(high)):
            return sp.Add(*(evaluate_formula(body, {**indices, index: j}) for j in range(low, high + 1)))
    raise TypeError(f"not arithmetic: {formula}")
