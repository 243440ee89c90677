"""The test of arithmetic on answers, such as E(X^2) - E(X)^2: it is done again, exactly or in ball arithmetic."""

import sympy as sp
from flint import arb

from symprob.checking.comparing import compare_exactly
from symprob.checking.effort import Effort
from symprob.checking.floats.arrays import enclosure_of
from symprob.checking.instances.trial_points import substitute_by_name
from symprob.checking.read_back import read_formula
from symprob.checking.verdict import Verdict, agrees, proved, refuted, rounded_numeral, undecided, worst
from symprob.derivation.answer import Answer, Combination, operand_value
from symprob.derivation.formula import Value
from symprob.exact.balls import ball
from symprob.exact.constants import floor
from symprob.exact.logic import substituted
from symprob.exact.precision import working_precision

_MARGIN = 1e-12


def check_arithmetic(answer: Answer, claim: Combination, effort: Effort) -> Verdict:
    """The verdict that the operation on the operands' values gives the answer's."""
    value = answer.derived.value
    operands = {sp.Dummy(real=True): operand_value(operand) for operand in claim.operands}
    if (operation := read_formula(claim.write(*map(Value, operands)))) is None:
        return undecided("checking.no_method")
    # sympy would decide a maximum or a whole part of irrational constants from a few digits.
    exact_in_sympy = not operation.atoms(sp.Function, sp.Min, sp.Max) or all(x.is_Rational for x in operands.values())
    if exact_in_sympy and value == substituted(operation, operands):
        return proved("checking.by_arithmetic")
    stated = sp.Tuple(value, *operands.values())
    if stated.has(sp.Integral, sp.Sum) and not effort.exhaustive:
        return undecided("checking.too_large")
    if not stated.free_symbols:
        return _compare_in_balls(value, operation, operands)
    if exact_in_sympy and effort.exhaustive and (identity := compare_exactly(value, substituted(operation, operands))):
        return identity
    verdicts = []
    for point in answer.ranges.points(stated.free_symbols, 2 * effort.points):
        numbers = {name: substitute_by_name(operand, point) for name, operand in operands.items()}
        verdicts.append(_compare_in_balls(substitute_by_name(value, point), operation, numbers).at(point))
    decided = [verdict for verdict in verdicts if verdict.status != "undecided"]
    return worst(decided) if decided else undecided("checking.no_points")


def _compare_in_balls(value: sp.Expr, operation: sp.Expr, operands: dict[sp.Symbol, sp.Expr]) -> Verdict:
    operation = operation.replace(sp.Mod, lambda a, b: a - b * floor(a / b))
    claimed, point = enclosure_of(value), {name: enclosure_of(x) for name, x in operands.items()}
    with working_precision(200):
        found = ball(operation, point)
    if not (isinstance(found, arb) and found.is_finite() and claimed.is_finite()):
        return undecided("checking.no_evaluation", expression=value)
    if not found.overlaps(claimed):
        return refuted("checking.other_result", claimed=value, found=rounded_numeral(float(found)))
    size = abs(claimed) if value != 0 else sum(map(abs, point.values()))
    if abs(found - claimed) <= _MARGIN * size:
        return agrees("checking.by_arithmetic", _MARGIN)
    return undecided("checking.no_evaluation", expression=value)
