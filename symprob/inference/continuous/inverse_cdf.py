"""Quantiles: a family's formula, or the place where the distribution function first reaches the level."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    function,
    joined_by,
    listed,
    relation,
    rounded_decimal,
    show,
)
from symprob.derivation.steps import Chain, Derived, Step, chain, step, therefore
from symprob.errors import NoMethod, Unsolved
from symprob.exact import roots
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, is_infinite, is_not_real, is_number, minimum, order, sort_key
from symprob.exact.digits import decimal
from symprob.exact.logic import all_of, compare, substituted
from symprob.exact.regions.decomposition import Limits, region_cells, undecided_relations
from symprob.exact.regions.inverses import Conjunction
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.regions.jumps import SmoothInterval, one_sided_limit, smooth_intervals
from symprob.exact.regions.piecewise_rows import are_identical
from symprob.exact.regions.piecewise_sums import piecewise_sum
from symprob.exact.roots.isolation import monotone_roots
from symprob.exact.special_functions import standard_normal_quantile
from symprob.exact.tails import ChiSquaredPoint, FPoint, StudentPoint, with_tail_inverted
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.half_line import ChiSquared, FRatio, LogNormal
from symprob.families.whole_line import Normal, StudentT
from symprob.inference.continuous.event_probabilities import probability_by_cdf
from symprob.inference.continuous.interval_steps import standard_score, written_cdf
from symprob.inference.continuous.joint.fresh_names import value_symbols
from symprob.inference.rules.model_structure import marginal_given_parents
from symprob.model.law_questions import CdfOf, QuantileOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.families import HIGHEST_QUANTILE_DEGREE
from symprob.thresholds.sums_and_integrals import LONGEST_REPEATED_FORMULA, NORMAL_TABLE_DIGITS

_TABULATED = {
    sp.erfinv: "tails.normal_point",
    ChiSquaredPoint: "tails.chi_squared_point",
    StudentPoint: "tails.student_point",
    FPoint: "tails.f_point",
}


def quantile_of_multiple(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr] | None:
    """The quantile of a positive multiple of a χ², t or F variable, which is that multiple of the tabulated point."""
    scale, variable = quantity.as_independent(*variables_in(quantity), as_Add=False)
    is_tabulated = isinstance(variable, Variable) and isinstance(variable.law, ChiSquared | StudentT | FRatio)
    if not is_tabulated or scale == 1 or problem.ranges.sign(scale) != 1:
        return None
    own = QuantileOf(variable, at=[level])
    found = problem.solve(own)
    value = tidy(scale * found.value, problem.ranges)
    line = chain(QuantileOf(quantity, at=[level]).head(problem), show(scale) * own.head(problem), value)
    return found.then(value, lambda: step("continuous.quantile_of_multiple", line))


def quantile_of_modulus(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr] | None:
    """The quantile of |T| for a t variable, which by symmetry is the tabulated point with half of the tail."""
    variable = quantity.args[0] if isinstance(quantity, sp.Abs) else None
    if not isinstance(variable, Variable) or not isinstance(variable.law, StudentT) or variable.parents:
        return None
    if problem.has_evidence or problem.ranges.sign(level * (1 - level)) != 1:
        return None
    if (point := variable.law.quantile((1 + level) / 2)) is None:
        return None
    (x,), value = value_symbols(problem, [variable]), tidy(point, problem.ranges)

    def working() -> Iterator[Step]:
        within, above = (
            problem.head("P", relation(problem.show(side), sign, x))
            for side, sign in ((quantity, "<="), (variable, ">"))
        )
        yield step("continuous.equal_tails", chain(within, show(1) - show(2) * above), variable=variable, point=x)
        tail = chain(above, (show(1) - level) / 2, (1 - level) / 2)
        yield step("continuous.upper_point", tail, chain(x, value), equation=relation(within, "=", level))
        yield from _notation_steps(value)

    return Derived(value, working)


def quantile_by_inversion(problem: Problem, quantity: sp.Expr, level: sp.Expr) -> Derived[sp.Expr]:
    """The least x with F(x) ≥ level, for any quantity whose cdf is found; with no evidence, by a family's formula."""
    (x,) = value_symbols(problem, [quantity])
    head = QuantileOf(quantity, at=[level]).head(problem)
    alone = isinstance(quantity, Variable) and not quantity.parents and not problem.has_evidence
    law = marginal_given_parents(quantity) if alone else None
    if law is not None and (formula := law.quantile(level)) is not None:
        value = law.bounds()[1] if level == 1 else tidy(formula, problem.ranges)
        return Derived(value, partial(_family_quantile_steps, problem, quantity, law, x, level, value))
    cdf = _named_cdf(problem, quantity, x) or problem.solve(CdfOf(quantity, at=[x]))
    runs = list(smooth_intervals(cdf.value, x, problem.ranges))
    terms = [(run, term) for run in runs for term in _quantile_on_stretch(run, x, level, problem.ranges)]
    domain = [(term.conditions, sp.S.One) for _, term in terms]
    value = piecewise_sum(
        [term for _, term in terms], problem.ranges, sorted(level.free_symbols, key=str), domain=domain
    ).value
    if value is sp.nan:
        raise NoMethod()

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        yield cdf
        rising = [run for run, term in terms if term.value != run.low]
        height_at = partial(written_cdf, problem, quantity)
        equations = [_level_equation(run.formula, height_at(x), level) for run in rising]
        if len(rising) == 1 and is_number(value) and value != rising[0].high and cdf.value.free_symbols == {x}:
            if sum(run.formula.has(x) for run in runs) > 1:
                yield from _locating_steps(cdf.value, rising[0], x, level, height_at)
            yield from _root_steps(equations[0], rising[0], x, level, value)
        elif equations:
            yield step("continuous.quantile", *equations, chain(x, value), level=level, point=x)
        else:
            yield step("continuous.quantile_at_jump", chain(head, value), level=level)
        yield from _notation_steps(value)

    return Derived(value, working)


def _family_quantile_steps(
    problem: Problem, quantity: sp.Expr, law: Distribution, x: sp.Symbol, level: sp.Expr, value: sp.Expr
) -> Iterator[Step]:
    """F(x) = level, solved by a table or by algebra."""
    below = problem.head("P", relation(problem.show(quantity), "<=", x))
    if isinstance(law, Normal | LogNormal) and level != 1:
        normal, point = Normal.of(*law.parameters), x if isinstance(law, Normal) else sp.log(x)
        line = relation(below, "=", function("Phi", standard_score(normal, point)), "=", level)
        yield step("continuous.normal_quantile", line, point=x)
        solved = value if point == x else tidy(normal.quantile(level), problem.ranges)
        yield from _normal_point_steps(normal, point, level, chain(point, solved))
        if point != x:
            yield therefore(chain(x, value))
        return
    if law.cdf(x) is None and value.has(*_TABULATED):
        tail = chain(problem.head("P", relation(problem.show(quantity), ">", x)), show(1) - level, 1 - level)
        yield step("continuous.upper_point", tail, chain(x, value), equation=relation(below, "=", level))
    else:
        height = law.named_cdf(x) if law.cdf(x) is None else law.cdf(x)
        equation = relation(written_cdf(problem, quantity, x), "=", problem.ranges.refined(height), "=", level)
        lines = _solving_lines(height, x, level, problem.ranges)
        yield step("continuous.quantile", equation, *lines, chain(x, value), level=level, point=x)
    yield from _notation_steps(value)


def _locating_steps(
    cdf: sp.Expr, run: SmoothInterval, x: sp.Symbol, level: sp.Expr, height_at: Callable[[sp.Expr], Formula]
) -> Iterator[Step]:
    """Which formula of F reaches the level, from the values of F at the ends of its stretch."""
    lines = []
    for end, sign in ((run.low, "<"), (run.high, ">")):
        height = sp.nan if is_infinite(end) else tidy(substituted(cdf, {x: end}))
        if is_number(height) and height not in (0, 1, level):
            lines.append(relation(height_at(end), "=", height, sign, level))
    if lines:
        yield step("continuous.quantile_within", listed(lines), stretch=all_of(Limits(x, run.low, run.high).relations))


def _root_steps(equation: Formula, run: SmoothInterval, x: sp.Symbol, level: sp.Expr, value: sp.Expr) -> Iterator[Step]:
    """F(x) = level solved; where it is a polynomial equation with several roots, they are listed and one is chosen."""
    reaches = partial(step, "continuous.quantile", equation, level=level, point=x)
    top = sp.numer(sp.together(run.formula - level))
    polynomial = sp.Poly(top, x) if top.is_polynomial(x) else None
    if polynomial is None or not polynomial.domain.is_ZZ or polynomial.degree() < 2:
        yield reaches(chain(x, value))
        return
    polynomial = polynomial.primitive()[1] * order(polynomial.LC(), 0)
    factors = [factor for factor, _ in polynomial.factor_list()[1]]
    constant, term = run.formula.as_independent(x, as_Add=True)
    scale, power = term.as_independent(x, as_Add=False)
    stretch = all_of(Limits(x, run.low, run.high).relations)
    is_linear_power = power.is_Pow and power.exp.is_Integer and not power.base.diff(x).has(x)
    if polynomial.length() == 2:
        yield reaches(relation(x ** polynomial.degree(), "=", -polynomial.monic().TC()), chain(x, value))
    elif is_linear_power and power.exp.is_odd and power.exp > 0:
        yield reaches(relation(power, "=", (level - constant) / scale), chain(x, value))
    elif value.has(sp.CRootOf, roots.ImplicitRoot):
        yield reaches(relation(polynomial.as_expr(), "=", 0), chain(x, value))
    elif any(factor.degree() > 2 for factor in factors):
        if is_linear_power:
            yield reaches(relation(power, "=", (level - constant) / scale))
        else:
            yield from (reaches(relation(polynomial.as_expr(), "=", 0)), *_quadratic_in_power(polynomial))
        yield step("continuous.only_solution", chain(x, value), stretch=stretch)
    else:
        forms = dict.fromkeys([polynomial.as_expr(), sp.factor(polynomial.as_expr())])
        found = sorted((root for factor in factors for root in sp.roots(factor) if not is_not_real(root)), key=sort_key)
        yield reaches(
            *(relation(form, "=", 0) for form in forms), joined_by("or", (relation(x, "=", r) for r in found))
        )
        if len(found) > 1:
            yield step("continuous.root_within", chain(x, value), stretch=stretch)


def _quadratic_in_power(polynomial: sp.Poly) -> Iterator[Step]:
    """The two values of xᵏ at which a quadratic in xᵏ is zero; no steps for any other polynomial."""
    (exponent,), quadratic = polynomial.deflate()
    if quadratic.degree() == 2:
        power, found = polynomial.gen**exponent, sorted(sp.roots(quadratic), key=sort_key)
        yield step("continuous.quadratic_in", joined_by("or", (relation(power, "=", r) for r in found)), power=power)


def _normal_point_steps(law: Normal, x: sp.Expr, level: sp.Expr, result: Chain) -> Iterator[Step]:
    """Find the score at which Φ reaches the level, and solve for x."""
    score, z = standard_score(law, x), tidy(standard_normal_quantile(level))
    if z.has(sp.erfinv) and is_number(z):
        table = rounded_decimal(z, NORMAL_TABLE_DIGITS + 1)
        yield step("continuous.normal_point", chain(score, z, table), point=absolute(z), tail=minimum(level, 1 - level))
        if score != show(x):
            point = law.mu + law.sigma * z
            from_table = law.mu + law.sigma * sp.Rational(decimal(z, NORMAL_TABLE_DIGITS + 1))
            rounded = [_shared_digits(point, from_table)] if is_number(point) else []
            result = chain(x, *result.links, show(law.mu) + show(law.sigma) * table, *rounded)
    else:
        yield from (step("continuous.inverse_of_phi", chain(score, z)), *_notation_steps(z))
        if score == show(x):
            return
    yield step("continuous.hence", result)


def _shared_digits(point: sp.Expr, from_table: sp.Expr) -> Formula:
    """The point to as many digits as the table's value gets right."""
    lengths = range(NORMAL_TABLE_DIGITS + 1, 1, -1)
    return rounded_decimal(point, next((n for n in lengths if decimal(point, n) == decimal(from_table, n)), 1))


def _solving_lines(height: sp.Expr, x: sp.Symbol, level: sp.Expr, ranges: Assumptions) -> list[Formula]:
    """F(x) = level with the term in x alone on one side, where F is 1 less that term."""
    constant, term = ranges.refined(height).as_independent(x, as_Add=True)
    return [relation(-term, "=", 1 - level)] if constant == 1 else []


def _named_cdf(problem: Problem, quantity: sp.Expr, x: sp.Symbol) -> Derived[sp.Expr] | None:
    """The distribution function of a function of one variable, through that variable's named tail."""
    variables = problem.variables(quantity)
    if len(variables) != 1 or variables[0].law.named_cdf(x) is None:
        return None
    with suppress(Unsolved):
        return probability_by_cdf(
            problem, compare(quantity, "<=", x), CdfOf(quantity, at=[x]).head(problem), x, inverted=True
        )
    return None


def _notation_steps(value: sp.Expr) -> Iterator[Step]:
    """What the subscript of a tabulated quantile means."""
    for kind, rule in _TABULATED.items():
        if value.has(kind):
            yield step(rule)


def _level_equation(formula: sp.Expr, name: Formula, level: sp.Expr) -> Formula:
    """F(x) = level. The formula of F stands in the step before, so a long one is not written out again."""
    return relation(formula if sp.count_ops(formula) <= LONGEST_REPEATED_FORMULA else name, "=", level)


def _quantile_on_stretch(
    run: SmoothInterval, x: sp.Symbol, level: sp.Expr, ranges: Assumptions
) -> Iterator[CellIntegral]:
    """The quantile, in the cases where it is at the stretch's jump or within its rise."""
    start = sp.S.Zero if run.low is -sp.oo else one_sided_limit(run.formula, x, run.low, 1, ranges)
    end = sp.S.One if run.high is sp.oo else one_sided_limit(run.formula, x, run.high, -1, ranges)
    if run.jump != 0:
        over = [*run.conditions, compare(start - run.jump, "<", level), compare(level, "<=", start)]
        if (case := undecided_relations(over, ranges)) is not None:
            yield CellIntegral(case, run.low)
    if not run.formula.has(x):
        return
    case = undecided_relations([*run.conditions, compare(start, "<", level), compare(level, "<=", end)], ranges)
    if case is not None and are_identical(level, end):
        yield CellIntegral(case, run.high)
    elif case is not None:
        yield from _solve_for_level(run, x, level, case, ranges, is_inner=ranges.sign(end - level) == 1)


def _solve_for_level(
    run: SmoothInterval, x: sp.Symbol, level: sp.Expr, case: Conjunction, ranges: Assumptions, *, is_inner: bool
) -> list[CellIntegral]:
    """The root of F(x) = level in a stretch, in closed form or as a stated root. If `is_inner`, it is not the end."""
    gap, inside = run.formula - level, ranges.assuming(*case)
    if (inverted := with_tail_inverted(gap, x)) is not None:
        gap = inverted
    if gap.free_symbols == {x} and (
        roots.has_many_powers(gap, x) or any(part.has(x) for part in gap.atoms(sp.Integral))
    ):
        return [CellIntegral(case, roots.monotone_root(gap, x, sp.Interval.open(run.low, run.high), inside))]
    below = [compare(x, ">", run.low), compare(x, "<", run.high), compare(gap, "<", 0)]
    try:
        # The function rises strictly, so the quantile is the upper end of the stretch where it is below the level.
        found = list(region_cells(below, [x], inside))
        pairs = [(a, b) for a, b in permutations(found, 2) if not inside.assuming(*a.conditions, *b.conditions).empty]
        # Only a cell that is there for the same values of the symbols can carry another on.
        continued = [a for a, b in pairs if a.limits[0].high == b.limits[0].low]
        tops = [cell for cell in found if cell not in continued]
        inner = {cell.limits[0].high for cell in tops} - {run.high}
        if is_inner and len(inner) == 1:
            # The cases in which the search reached the end of the stretch cannot happen.
            return [CellIntegral(case, _as_root_of_gap(inner.pop(), gap, x, run))]
        if tops and not any(a in tops and b in tops for a, b in pairs):
            return [
                CellIntegral((*case, *cell.conditions), _as_root_of_gap(cell.limits[0].high, gap, x, run))
                for cell in tops
            ]
    except Unsolved:
        if gap.free_symbols != {x}:
            raise
    return [CellIntegral(case, roots.monotone_root(gap, x, sp.Interval.open(run.low, run.high), inside))]


def _as_root_of_gap(value: sp.Expr, gap: sp.Expr, x: sp.Symbol, run: SmoothInterval) -> sp.Expr:
    """A stated root as that of F(x) = level itself, rather than of what the search made of that equation."""
    degrees = (root.poly.degree() for root in value.atoms(sp.CRootOf))
    long = isinstance(value, roots.ImplicitRoot) or max(degrees, default=0) > HIGHEST_QUANTILE_DEGREE
    plain = long and gap.free_symbols == {x} and run.low.is_number and run.high.is_number
    return next(iter(monotone_roots(gap, x, run.low, run.high, 1)), value) if plain else value
