"""Arithmetic on answers, read from the way it is written and worked again in balls."""

import sympy as sp
from flint import arb, ctx

from symprob.checking.comparing import sameness
from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import enclosure_of
from symprob.checking.instances import by_name
from symprob.checking.reading import read
from symprob.checking.verdict import Verdict, agrees, proved, refuted, rounded, undecided, worst
from symprob.derivation.answer import Answer, Combination, value_of
from symprob.derivation.formula import Value
from symprob.exact.balls import ball
from symprob.exact.constants import floor
from symprob.exact.logic import substituted

_MARGIN = 1e-12


def recomputed(answer: Answer, claim: Combination, effort: Effort) -> Verdict:
    """The verdict that the operation on the operands' values gives the answer's."""
    value, operands = answer.derived.value, {sp.Dummy(real=True): value_of(operand) for operand in claim.operands}
    if (operation := read(claim.write(*map(Value, operands)))) is None:
        return undecided("checking.no_method")
    # sympy would decide a maximum or a whole part of irrational constants from a few digits.
    plain = not operation.atoms(sp.Function, sp.Min, sp.Max) or all(x.is_Rational for x in operands.values())
    if plain and value == substituted(operation, operands):
        return proved("checking.by_arithmetic")
    stated = sp.Tuple(value, *operands.values())
    if stated.has(sp.Integral, sp.Sum) and not effort.exhaustive:
        return undecided("checking.too_large")
    if not stated.free_symbols:
        return _in_balls(value, operation, operands)
    if plain and effort.exhaustive and (identity := sameness(value, substituted(operation, operands))):
        return identity
    verdicts = [
        _in_balls(by_name(value, point), operation, {name: by_name(x, point) for name, x in operands.items()}).at(point)
        for point in answer.ranges.points(stated.free_symbols, 2 * effort.points)
    ]
    return worst([v for v in verdicts if v.status != "undecided"] or [undecided("checking.no_points")])


def _in_balls(value: sp.Expr, operation: sp.Expr, operands: dict[sp.Symbol, sp.Expr]) -> Verdict:
    operation = operation.replace(sp.Mod, lambda a, b: a - b * floor(a / b))
    claimed, point = enclosure_of(value), {name: enclosure_of(x) for name, x in operands.items()}
    with ctx.workprec(200):
        found = ball(operation, point)
    if not (isinstance(found, arb) and found.is_finite() and claimed.is_finite()):
        return undecided("checking.no_evaluation", expression=value)
    if not found.overlaps(claimed):
        return refuted("checking.other_result", claimed=value, found=rounded(float(found)))
    size = abs(claimed) if value != 0 else sum(map(abs, point.values()))
    if abs(found - claimed) <= _MARGIN * size:
        return agrees("checking.by_arithmetic", _MARGIN)
    return undecided("checking.no_evaluation", expression=value)
