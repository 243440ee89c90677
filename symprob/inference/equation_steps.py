"""The working for equations whose solution is known: substitution down to one unknown, and then factorising."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    function,
    joined_by,
    listed,
    product,
    relation,
    rounded_decimal,
    short_decimal,
    show,
)
from symprob.derivation.steps import Role, Step, step
from symprob.exact.constants import absolute, floor, is_nonzero, is_number
from symprob.exact.equations import Solution, rational_normal_form
from symprob.exact.logic import FLIPPED
from symprob.exact.special_functions import distance_and_variance, standard_normal_quantile
from symprob.inference.rules.linear_combinations import written_combination
from symprob.thresholds.rules import MOST_EQUATIONS_WORKED
from symprob.thresholds.sums_and_integrals import NORMAL_TABLE_DIGITS

Sides = tuple[sp.Expr, sp.Expr]
Writer = Callable[[sp.Basic], Formula]


class Elimination(NamedTuple):
    """The steps to an equation in one unknown and, if that factorises, its rational roots."""

    steps: list[Step]
    roots: list[Solution]


def _substitutions(equations: Sequence[Sides], solution: Solution) -> Iterator[tuple[Sides, sp.Symbol, sp.Expr]]:
    """Each equation with an unknown that it is linear in, and what it makes that. No divisor is 0 at the solution."""
    for left, right in equations:
        for unknown in sp.ordered((left - right).free_symbols & solution.keys()):
            slope = (left - right).diff(unknown)
            at_solution = slope.xreplace(solution)
            if not slope.has(unknown) and is_number(at_solution) and is_nonzero(at_solution):
                yield (left, right), unknown, rational_normal_form(-(left - right).xreplace({unknown: 0}) / slope)


def _written_side(side: sp.Expr, unknown: sp.Symbol, write: Writer) -> Formula:
    """A short polynomial term by term, so that its coefficients may be decimals; anything else as it is."""
    if not side.is_polynomial(unknown) or sp.degree(side, unknown) not in (1, 2) or _has_power_of_sum(side):
        return write(side)
    terms = sp.Poly(side, unknown).terms()
    if any(weight.is_Rational and not (weight.is_Integer or short_decimal(weight)) for _, weight in terms):
        return write(side)
    powers = {0: None, 1: write(unknown), 2: write(unknown) ** 2}
    return written_combination([weight for _, weight in terms], [powers[degree] for (degree,), _ in terms])


def _has_power_of_sum(side: sp.Expr) -> bool:
    """Whether it is like (1 − p)² or 1 − (1 − p)², of which a root is taken."""
    power = side.as_coeff_Add()[1].as_coeff_Mul()[1]
    return bool(power.is_Pow and power.base.is_Add)


def _term_count(factor: tuple[sp.Poly, int]) -> int:
    return len(factor[0].terms())


def _by_root(gap: sp.Expr, unknown: sp.Symbol, write: Writer) -> Elimination | None:
    """The equation gap = 0 as (1 − p)ⁿ = c, if it has that form, which is solved by taking a root."""
    if not gap.is_polynomial(unknown):
        return None
    match sp.Poly(gap.xreplace({unknown: 1 - unknown}), unknown).terms():
        case [((power,), weight), ((0,), constant)] if power > 1 and (level := -constant / weight).is_Rational:
            base, root = show(1) - write(unknown), sp.root(abs(level), power)
        case _:
            return None
    is_in_that_form = gap + level in ((1 - unknown) ** power, (unknown - 1) ** power)
    steps = [] if is_in_that_form else [step("constants.as_power", relation(base**power, "=", level))]
    if level < 0 or not root.is_Rational:
        return Elimination(steps, [])
    roots = [root] if power % 2 else [root, -root]
    taken = joined_by("or", (relation(base, "=", value) for value in roots))
    solved = [joined_by("or", (relation(write(unknown), "=", 1 - value) for value in roots))] if roots[1:] else []
    steps.append(step("constants.root_taken", taken, *solved, role=Role.TO_BE_SOLVED))
    return Elimination(steps, [Solution({unknown: 1 - value}) for value in roots])


def _factorised(gap: sp.Expr, unknown: sp.Symbol, write: Writer) -> Elimination:
    """The equation gap = 0 as a product, if that has several linear factors. Exponentials are divided out."""
    numerator = sp.numer(sp.factor(gap))
    polynomial = sp.Mul(*(factor for factor in sp.Mul.make_args(numerator) if not isinstance(factor, sp.exp)))
    if not polynomial.is_polynomial(unknown) or not (expanded := sp.Poly(polynomial, unknown)).domain.is_Numerical:
        return Elimination([], [])
    factors = [(factor.monic(), power) for factor, power in expanded.factor_list()[1]]
    roots = [Solution({unknown: -factor.TC()}) for factor, _ in factors if factor.degree() == 1]
    if len(factors) < 2 or not roots:
        return Elimination([], [])
    parts = [(_written_side(f.as_expr(), unknown, write), power) for f, power in sorted(factors, key=_term_count)]
    written = product(part**power if power > 1 else part for part, power in parts)
    return Elimination([step("constants.factorised", relation(written, "=", 0))], roots)


class _TableEntry(NamedTuple):
    """The statement `Φ(score) sign level`, which `is_turned` if it was given about Φ(−score)."""

    score: sp.Expr
    sign: str
    level: sp.Expr
    is_turned: bool

    @property
    def point(self) -> sp.Expr:
        return standard_normal_quantile(self.level)


def table_readings(gap: sp.Expr, sign: str) -> Iterator[_TableEntry]:
    """`gap sign 0`, if it is linear in one value of Φ, solved for that."""
    height, functions = sp.Dummy(), [node for node in gap.atoms(sp.erf) if node.free_symbols]
    linear = gap.xreplace(dict.fromkeys(functions, 2 * height - 1))
    if len(functions) != 1 or linear.free_symbols != {height} or not (slope := linear.diff(height)).is_Rational:
        return
    score, level = sp.expand_mul(sp.sqrt(2) * functions[0].args[0]), -linear.xreplace({height: 0}) / slope
    if not level.is_Rational or not 0 < level < 1:
        return
    # Tables give Φ above a half.
    is_turned = bool(level < sp.S.Half)
    sign = FLIPPED.get(sign, sign) if bool(slope < 0) != is_turned else sign
    score, level = (-score, 1 - level) if is_turned else (score, level)
    yield _TableEntry(sp.together(score), sign, level, is_turned)


def normal_table_lines(gap: sp.Expr, sign: str = "=") -> Iterator[Formula]:
    """`gap sign 0` as a value of Φ, and its argument read from the table; nothing if it has no such form."""
    for read in table_readings(gap, sign):
        digits = [] if read.point == 0 else ["approx", _point_digits(read.point)]
        parts = distance_and_variance(read.score)
        score = show(parts[0]) / function("sqrt", parts[1]) if parts else show(read.score)
        complement = [show(1) - (1 - read.level), "="] if read.is_turned else []
        height = relation(function("Phi", score), read.sign, *complement, read.level)
        # An inequality that bounds Φ itself has just been stated.
        is_stated = sign != "=" and sp.expand(gap + read.level - (1 + sp.erf(read.score / sp.sqrt(2))) / 2) == 0
        yield listed([*([] if is_stated else [height]), relation(score, read.sign, read.point, *digits)])


def table_decimal(value: sp.Expr) -> Formula:
    """A constant that comes from a table, with enough places for a standard score to be worked out from it."""
    whole_digits = len(str(floor(absolute(value))))
    return rounded_decimal(value, max(NORMAL_TABLE_DIGITS + 1, whole_digits + NORMAL_TABLE_DIGITS - 1))


def _scores_combined(equations: Sequence[Sides], solution: Solution) -> Iterator[Step]:
    """The sum or the difference of two standard scores, in which the mean cancels; then the two unknowns in turn."""
    readings = [read for left, right in equations for read in table_readings(left - right, "=")]
    if len(readings) != 2 or any(len(read.score.free_symbols) != 2 or read.point == 0 for read in readings):
        return
    low, high = sorted(readings, key=lambda read: read.level)
    for rule, sign, points in (
        ("constants.added", 1, show(high.point) + low.point),
        ("constants.subtracted", -1, show(high.point) - low.point),
    ):
        if len((scores := sp.cancel(high.score + sign * low.score)).free_symbols) == 1:
            (scale,), digits = scores.free_symbols, _point_digits(high.point + sign * low.point)
            lines = [relation(scores, "=", points, "approx", digits)]
            if (gap := scores * scale).is_number and is_number(solution.get(scale, scale)):
                lines.append(relation(scale, "approx", show(gap) / digits, "approx", table_decimal(solution[scale])))
            yield step(rule, *lines, role=Role.TO_BE_SOLVED)
            yield from _mean_from_score(low, scale, solution) if lines[1:] else ()


def _point_digits(point: sp.Expr) -> Formula:
    return rounded_decimal(point, NORMAL_TABLE_DIGITS + 1)


def _mean_from_score(read: _TableEntry, scale: sp.Symbol, solution: Solution) -> Iterator[Step]:
    """The equation ±(x − μ)/σ = z solved for μ, with the value of σ put in."""
    (mean,) = read.score.free_symbols - {scale}
    gap = sp.expand(read.score * scale)
    if (sign := gap.diff(mean)) in (1, -1) and not gap.has(scale):
        x = show(mean - gap / sign)
        shifts = product([read.point, scale]), product([_point_digits(read.point), table_decimal(solution[scale])])
        general, numbers = (x + shift if sign == 1 else x - shift for shift in shifts)
        line = relation(mean, "=", general, "approx", numbers)
        yield step("constants.scale_put_back", line, scale=scale, role=Role.TO_BE_SOLVED)


def complement_lines(test: sp.Rel) -> list[Formula]:
    """An inequality such as 1 − 0.8ⁿ ≥ 0.95 as one about the term that is subtracted."""
    constant, term = test.lhs.as_coeff_Add()
    is_complement = constant == 1 and not term.is_Add and term.could_extract_minus_sign() and not term.has(sp.erf)
    if not is_complement or not test.rhs.is_Rational:
        return []
    (base, power), sign, level = (-term).as_base_exp(), FLIPPED[test.rel_op], 1 - test.rhs
    if not (base.is_Rational and base > 0 and level > 0):
        return [relation(-term, sign, level)]
    in_logarithms = relation(product([power, function("log", base)]), sign, function("log", level))
    return [relation(relation(-term, sign, level), "implies", in_logarithms)]


def eliminate(
    stated: Sequence[sp.Basic], solution: Solution, write: Writer, wanted: Collection[sp.Basic] = ()
) -> Elimination:
    """Substitute for one unknown after another, keeping a `wanted` one to the last. No steps if that leaves several."""
    equations: list[Sides] = [(part.lhs, part.rhs) for part in stated if isinstance(part, sp.Eq)]
    if len(equations) > MOST_EQUATIONS_WORKED or any(part.has(sp.Piecewise) for part in stated):
        return Elimination([], [])
    by_table = [line for left, right in equations for line in normal_table_lines(left - right)]
    if by_table and len(by_table) == len(equations):
        is_turned = any(read.is_turned for left, right in equations for read in table_readings(left - right, "="))
        rule = "continuous.inverse_table_by_symmetry" if is_turned else "continuous.inverse_table"
        return Elimination([step(rule, *by_table), *_scores_combined(equations, solution)], [])
    lines = []
    while len(equations) > 1 and (choices := list(_substitutions(equations, solution))):
        used, unknown, value = min(choices, key=lambda c: (c[1] in wanted, c[1] not in c[0], sp.count_ops(c[2])))
        lines.append(relation(write(unknown), "=", write(value)))
        others = [sp.Tuple(*sides).xreplace({unknown: value}) for sides in equations if sides != used]
        equations = [(left, right) for left, right in others if rational_normal_form(left - right) != 0]
    gaps = [left - right for left, right in equations]
    if len(gaps) != 1 or len(unknowns := gaps[0].free_symbols) != 1 or not unknowns <= solution.keys():
        return Elimination([], [])
    (unknown,) = unknowns
    left, right = (_written_side(side, unknown, write) for side in equations[0])
    last = relation(left, "=", right)
    is_solved = equations[0] == (unknown, solution[unknown])
    is_new = not is_solved and all(part.args != equations[0] for part in stated)
    # A number that one equation gives by itself, put into a linear equation, needs no step.
    given = [part for part in stated if isinstance(part, sp.Eq) and len(part.free_symbols) == 1]
    if len(lines) == len(given) == 1 and not gaps[0].diff(unknown).has(unknown):
        return Elimination([], [])
    steps = [step("constants.substituted", last, substitutions=listed(lines))] if lines and is_new else []
    factorised = _by_root(gaps[0], unknown, write) or _factorised(gaps[0], unknown, write)
    return Elimination([*steps, *factorised.steps], factorised.roots)
