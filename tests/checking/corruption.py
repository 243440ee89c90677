"""Wrong answers, made from right ones."""

from dataclasses import replace

import sympy as sp
from sympy.core.function import AppliedUndef

from symprob.derivation.steps import Derived
from symprob.exact.numbers import Label


def wrong(value):
    """A value of the same shape that is materially different."""
    if value in (sp.true, sp.false):
        return ~value
    if isinstance(value, Label):
        return Label("something else")
    if isinstance(value, sp.Dict):
        (first, a), *others = sorted(value.items(), key=lambda entry: str(entry[1]))
        return sp.Dict({first: a / 2, **{key: b + a / 2 / len(others) for key, b in others}})
    if isinstance(value, sp.Interval):
        return sp.Interval(value.start, value.end - value.measure / 5) if value.measure.is_finite else sp.Interval(0, 1)
    if isinstance(value, sp.Tuple | sp.FiniteSet | AppliedUndef):
        return value.func(wrong(value.args[0]), *value.args[1:])
    if value.is_Matrix:
        return value * sp.Rational(6, 5)
    if value.is_infinite:
        return sp.Integer(7)
    return value + (sp.S.One if abs(value) < 8 else value // 6) if value.is_Integer else value * sp.Rational(6, 7)


def corrupted(answer):
    """The answer with a wrong value and no steps, so that only the model can give it away."""
    return replace(answer, derived=Derived(wrong(answer.derived.value)))
