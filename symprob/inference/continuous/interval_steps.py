"""The probability of intervals of one variable as books write it: differences of F, or of Φ with its table values."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.book_numbers import book_number, is_awkward_fraction
from symprob.derivation.formula import (
    Formula,
    Name,
    Numeral,
    Value,
    applied,
    as_decimal,
    filled_in,
    function,
    joined_by,
    relation,
    rounded_decimal,
    short_decimal,
    show,
    total,
)
from symprob.derivation.steps import Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.constants import absolute, is_below, is_infinite, is_number, sort_key
from symprob.exact.degrees import degree_bound
from symprob.exact.digits import decimal
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import Ranked, all_of, substituted
from symprob.exact.numbers import has_long_surd
from symprob.exact.regions.decomposition import Limits, RegionCell, merge_adjacent_cells, region_cells
from symprob.exact.regions.iterated import CellIntegral
from symprob.exact.rounding import rounded
from symprob.exact.special_functions import standard_normal_cdf
from symprob.families.whole_line import Normal
from symprob.inference.continuous.joint.weighted_region import WeightedRegion
from symprob.inference.equation_steps import table_decimal
from symprob.model.problem import Problem
from symprob.model.variables import Variable
from symprob.thresholds.estimation import CLOSE_DATA
from symprob.thresholds.sums_and_integrals import LAST_TABULATED_SCORE, NORMAL_TABLE_DIGITS

Ends = tuple[sp.Expr, sp.Expr]
"""The least and greatest values of a variable, where F is 0 and 1."""


def merged_intervals(cells: Sequence[RegionCell | CellIntegral]) -> list[Limits]:
    """The intervals of cells in one variable, from left to right, with neighbours joined."""
    joined = merge_adjacent_cells([RegionCell(cell.limits, ()) for cell in cells])
    return sorted((cell.limits[0] for cell in joined), key=place_on_line)


def place_on_line(interval: Limits) -> tuple[Any, ...]:
    """A sort key for disjoint intervals, by the first of their ends that is a finite number."""
    _, low, high = interval
    end = next((end for end in (low, high) if is_number(end) and not is_infinite(end)), sp.S.Zero)
    return low != -sp.oo, high == sp.oo, sort_key(end), end == low


def written_intervals(
    variable: Any,
    intervals: Sequence[Limits],
    ends: Ends = (-sp.oo, sp.oo),
    written: Callable[[sp.Expr], Formula] = show,
    *,
    is_open: Callable[[sp.Expr], bool] = lambda _: False,
) -> Formula:
    """The event that the variable lies in one of the intervals, with no bound that its support makes idle."""
    events = []
    for _, low, high in intervals:
        after, before = ("<" if end not in ends and is_open(end) else "<=" for end in (low, high))
        if low == ends[0]:
            events.append(relation(variable, before, written(high)))
        elif high == ends[1]:
            events.append(relation(variable, after.replace("<", ">"), written(low)))
        else:
            events.append(relation(written(low), after, variable, before, written(high)))
    return joined_by("or", events)


def cdf_differences(intervals: Sequence[Limits], ends: Ends, height: Callable[[sp.Expr], Formula]) -> Formula:
    """F(b) − F(a), added over the intervals."""
    terms = []
    for _, low, high in intervals:
        terms.append(show(1) if high == ends[1] else height(high))
        if low != ends[0]:
            terms.append(-height(low))
    return total(terms)


def written_cdf(problem: Problem, quantity: sp.Expr, x: Any) -> Formula:
    """F_X(x), given the evidence."""
    return applied(Name("F", problem.show(quantity)), x, given=problem.evidence)


def written_at(pieces: sp.Expr, place: Mapping[sp.Symbol, sp.Expr]) -> list[Formula]:
    """The formula that holds at a point, with its numbers put in; nothing unless it gives a finite number there."""
    if not all(map(is_number, place.values())) or pieces.free_symbols != set(place):
        return []
    branches = resolve_branches(pieces, Assumptions())
    formula = next((formula for case, formula in branches if substituted(all_of(case), place) is sp.true), sp.nan)
    if not is_finite_throughout(substituted(formula, place)):
        return []
    angles = {angle: sp.Dummy() for angle in formula.atoms(sp.asin, sp.acos, sp.atan)}
    if not angles:
        return [filled_in(formula, place)]
    # An inverse trigonometric function is shown at its simplified argument, and then as an angle.
    named = {blank: function(angle.func.__name__, substituted(angle.args[0], place)) for angle, blank in angles.items()}
    values = {blank: substituted(angle, place) for angle, blank in angles.items()}
    return [filled_in(formula.xreplace(angles), {**place, **written}) for written in (named, values)]


def with_pieces_written(function: sp.Expr, written: Mapping[sp.Expr, Formula]) -> Formula:
    """A function in pieces, with some of its formulas in the form that they had before they were simplified."""
    rows = function.args if isinstance(function, sp.Piecewise) else [(function, sp.true)]
    blanks = {formula: sp.Dummy() for formula in written}
    shape = sp.Piecewise(*((blanks.get(formula, formula), condition) for formula, condition in rows))
    return Value(shape, {blank: written[formula] for formula, blank in blanks.items()})


def _is_from_table(law: Normal) -> bool:
    """Whether a parameter was read from a table, and so is used as a decimal."""
    return any(part.has(sp.erfinv) for part in law.parameters) and all(map(is_number, law.parameters))


def _is_rounded_in_use(law: Normal) -> bool:
    """Whether the mean is an awkward fraction, whose rounding is too slight to move a score."""
    return is_awkward_fraction(law.mu) and is_number(law.sigma) and is_below(absolute(law.mu), CLOSE_DATA * law.sigma)


def standard_score(law: Normal, x: sp.Expr | Formula) -> Formula:
    """(x − μ)/σ as written, with an irrational σ as the root of the variance."""
    if _is_from_table(law):
        mean, deviation = (table_decimal(part) if part.has(sp.erfinv) else show(part) for part in (law.mu, law.sigma))
        return (show(x) if law.mu == 0 else show(x) - mean) / deviation
    if _is_rounded_in_use(law):
        deviation = book_number(law.sigma) if law.sigma.is_Rational else function("sqrt", book_number(law.sigma**2))
        return (show(x) - book_number(law.mu) if law.mu.p > 0 else show(x) + book_number(-law.mu)) / deviation
    centred: Formula = show(x) + -law.mu if law.mu.could_extract_minus_sign() else show(x) - law.mu
    if law.mu == 0:
        centred = show(x)
    elif isinstance(x, sp.Expr) and x.is_Add and x.free_symbols and law.mu in x.args:
        # A bound such as μ + 1/2 was typed as a distance from the mean.
        centred = show(x - law.mu)
    if sp.denom(law.sigma).has(sp.erfinv):
        return centred * show(1 / law.sigma)
    number, rest = law.sigma.as_independent(*law.sigma.free_symbols, as_Add=False)
    if not number.is_Rational and (number**2).is_Rational and (rest == 1 or (rest**-2).is_Symbol):
        return centred / function("sqrt", law.sigma**2)
    if law.mu.is_Integer and short_decimal(law.sigma):
        # The table is read in decimals, and a fraction under a fraction is hard to read.
        return centred / as_decimal(law.sigma)
    return centred if law.sigma == 1 else centred / law.sigma


def standardised_links(law: Normal, intervals: Sequence[Limits]) -> list[Formula]:
    """Differences of Φ at the standard scores of the ends: as written, and then worked out."""
    written = cdf_differences(intervals, law.bounds(), lambda x: function("Phi", standard_score(law, x)))
    if any(
        ((end - law.mu) / law.sigma).free_symbols
        for _, *limits in intervals
        for end in limits
        if end not in law.bounds()
    ):
        return [written]
    return [written, cdf_differences(intervals, law.bounds(), lambda x: _phi_at(law, _score(law, x)))]


def _phi_at(law: Normal, z: sp.Expr) -> Formula:
    """Φ at a standard score, which keeps √(σ²) under it where rationalising would disguise it."""
    if (z.has(sp.erfinv) and _is_from_table(law)) or (_is_rounded_in_use(law) and is_number(z) and z != 0):
        size = rounded_decimal(absolute(z), NORMAL_TABLE_DIGITS)
        return function("Phi", -size if is_below(z, 0) else size)
    if not _keeps_root(law, z):
        return function("Phi", z)
    size = show(absolute(z * law.sigma)) / function("sqrt", law.sigma**2)
    return function("Phi", -size if is_below(z, 0) else size)


def _keeps_root(law: Normal, z: sp.Expr) -> bool:
    is_over_root = not z.is_Rational and (z * law.sigma).is_Rational and (law.sigma**2).is_Rational
    return bool(is_over_root and (has_long_surd(z) or not law.sigma.is_Pow))


def _score(law: Normal, x: sp.Expr) -> sp.Expr:
    """(x − μ)/σ worked out."""
    score = (x - law.mu) / law.sigma
    return sp.expand(sp.cancel(score)) if law.mu.has(sp.erfinv) else score


def normal_table_steps(law: Normal, intervals: Sequence[Limits], head: Formula, value: sp.Expr) -> Iterator[Step]:
    """From differences of Φ to the value, by symmetry and a table; nothing unless a table has all the scores."""
    ends = law.bounds()
    scores = {x: _score(law, x) for _, *limits in intervals for x in limits if x not in ends}
    if not scores or not all(is_number(z) and is_below(absolute(z), LAST_TABULATED_SCORE) for z in scores.values()):
        return
    sizes = sorted(map(absolute, scores.values()), key=sort_key)
    table = {z: decimal(standard_normal_cdf(z), NORMAL_TABLE_DIGITS) for z in sizes}
    negative = {x for x, z in scores.items() if is_below(z, 0)}

    def entry(z: sp.Expr) -> Formula:
        return Numeral(table[z], rounded=True) if z != 0 else Numeral("0.5")

    def by_symmetry(height: Callable[[sp.Expr], Formula]) -> Formula:
        return cdf_differences(
            intervals, ends, lambda x: show(1) - height(-scores[x]) if x in negative else height(scores[x])
        )

    def looked_up(x: sp.Expr) -> Decimal:
        if x in ends:
            return Decimal(ends.index(x))
        height = Decimal(table[absolute(scores[x])])
        return 1 - height if x in negative else height

    if negative:
        phi = partial(_phi_at, law)
        is_rewritten = has_long_surd(value) or _is_from_table(law) or any(_keeps_root(law, z) for z in table)
        collected = _collected(intervals, scores, phi) if is_rewritten else value
        yield step("continuous.symmetry", chain(head, by_symmetry(phi), collected))
    if set(table) != {0} and (_is_from_table(law) or not value.is_Rational):
        result = sum((looked_up(high) - looked_up(low) for _, low, high in intervals), Decimal())
        entries = (chain(_phi_at(law, z), *_at_decimal_score(z), entry(z)) for z in table if z != 0)
        numbers = _collected(intervals, scores, entry) if negative else by_symmetry(entry)
        yield step(
            "continuous.normal_table",
            *entries,
            chain(head, numbers, _to_right_places(result, value)),
            role=Role.LOOK_UP,
        )


def _to_right_places(result: Decimal, value: sp.Expr) -> Formula:
    """A result from a table, less the last digit if the errors of its entries have spoilt that."""
    places = -int(result.as_tuple().exponent)
    is_spoilt = is_number(value) and rounded(value, places) != result
    return Numeral(str(round(result, places - 1) if is_spoilt else result), rounded=True)


def _at_decimal_score(z: sp.Expr) -> list[Formula]:
    """Φ at the score as a decimal, unless it is written as one already."""
    if z.has(sp.erfinv) or (z.is_Rational and 10**NORMAL_TABLE_DIGITS % z.q == 0):
        return []
    return [function("Phi", rounded_decimal(z, NORMAL_TABLE_DIGITS))]


def _collected(
    intervals: Sequence[Limits], scores: dict[sp.Expr, sp.Expr], height: Callable[[sp.Expr], Formula]
) -> Formula:
    """Differences of Φ with Φ(−z) as 1 − Φ(z), and like terms collected. An end with no score is infinite."""
    whole = 0
    multiples: Counter[sp.Expr] = Counter()
    for _, low, high in intervals:
        whole += high not in scores
        for z, sign in ((scores[x], sign) for x, sign in ((low, -1), (high, 1)) if x in scores):
            is_negative = is_below(z, 0)
            whole += sign if is_negative else 0
            multiples[absolute(z)] += -sign if is_negative else sign
    in_order = sorted(multiples.items(), key=lambda item: sort_key(item[0]))
    terms = [(k, height(z) if abs(k) == 1 else show(abs(k)) * height(z)) for z, k in in_order]
    terms.append((whole, show(abs(whole))))
    return total([*(term for k, term in terms if k > 0), *(-term for k, term in terms if k < 0)])


def solved_on_the_line(event: sp.Basic, variable: Variable, ranges: Assumptions) -> list[Limits]:
    """The intervals in which the event holds, whatever the support; none unless they are simple."""
    x = sp.Dummy("x", real=True)
    try:
        parts = WeightedRegion(sp.S.One, (), (x,), sp.Tuple()).where(substituted(event, {variable: x}), ranges)
        cells = merge_adjacent_cells([cell for part in parts for cell in region_cells(part.region, [x], ranges)])
    except Unsolved:
        return []
    simple = event.has(sp.Abs, Ranked) or all(
        relation.lhs.is_polynomial(variable) for relation in event.atoms(Relational)
    )
    if not simple or not 0 < len(cells) <= 3 or any(cell.conditions for cell in cells):
        return []
    return sorted((cell.limits[0] for cell in cells), key=place_on_line)


def quadratic_steps(event: sp.Basic, variable: Variable, ranges: Assumptions) -> list[Step]:
    """A quadratic inequality in numbers solved by its roots; no steps for any other event."""
    if not event.is_Relational or event.rel_op in ("==", "!=") or event.free_symbols != {variable}:
        return []
    gap = event.lhs - event.rhs
    if degree_bound(gap, variable) != 2 or len(gap.as_independent(variable, as_Add=True)[1].as_ordered_terms()) < 2:
        return []
    intervals = solved_on_the_line(event, variable, ranges)
    roots = [end for _, *ends in intervals for end in ends if not is_infinite(end)]
    if len(set(roots)) != 2:
        return []
    factors = sp.factor(gap)
    forms = [sp.expand(gap), "=", factors] if factors.as_coeff_Mul()[1].is_Mul else [sp.expand(gap)]
    solved = written_intervals(variable, intervals, is_open=lambda _: "=" not in event.rel_op)
    return [
        step(
            "continuous.quadratic",
            quadratic=relation(*forms) if forms[1:] else forms[0],
            first=roots[0],
            second=roots[1],
            solved=solved,
        )
    ]
