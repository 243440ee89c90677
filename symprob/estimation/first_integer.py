"""The least or greatest integer, or real number, at which a condition holds, and why none before it will do."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Formula,
    Numeral,
    as_decimal,
    function,
    is_rounded,
    joined_by,
    phrase,
    relation,
    show,
)
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.maxima.segments import Segment, segments
from symprob.estimation.monotone_tails import trend_of_demand
from symprob.estimation.sample_sizes import power_requirement_steps
from symprob.exact.cases import declared_signs
from symprob.exact.constants import (
    ceiling,
    first_integer_from,
    floor,
    is_below,
    is_infinite,
    is_number,
    maximum,
    minimum,
)
from symprob.exact.digits import decimal
from symprob.exact.logic import INEQUALITIES, all_of, as_choices, compare, conjuncts, substituted
from symprob.exact.roots import ImplicitRoot
from symprob.exact.roots.end_limits import is_singular
from symprob.exact.tidy import tidy
from symprob.inference.equation_steps import complement_lines, normal_table_lines
from symprob.inference.quantiles import bisected
from symprob.inference.query_values import answered
from symprob.inference.tail_bounds import without_trivial_bound
from symprob.model.problem import Problem
from symprob.thresholds.estimation import MOST_DOUBLINGS, MOST_FORMULA_TRIALS, MOST_QUESTION_TRIALS

End = tuple[sp.Expr, bool]
"""An end of an interval, and whether it belongs to it."""


@dataclass(frozen=True)
class _Demand:
    """A condition on the symbol `n`, whose first solution upward (`direction` 1) or downward (-1) is wanted."""

    problem: Problem
    condition: sp.Basic
    n: sp.Symbol
    written: Formula
    direction: int

    @property
    def domain(self) -> list[sp.Basic]:
        return [*self.problem.ranges.about(self.n), *declared_signs(self.n)]

    @property
    def ends(self) -> tuple[sp.Expr, sp.Expr]:
        """The first and the last integer that the linear conditions on n allow, in the order of the search."""
        interval = self.problem.ranges.interval(self.n)
        low, high = interval.inf, interval.sup
        low, high = (low if is_infinite(low) else ceiling(low)), (high if is_infinite(high) else floor(high))
        return (low, high) if self.direction > 0 else (high, low)

    def allows(self, k: sp.Expr) -> bool:
        return self._decided(substituted(all_of(self.domain), {self.n: k}))

    def sides_at(self, k: sp.Expr) -> Derived[sp.Tuple]:
        """The sides of each comparison at one integer, and the condition itself last."""
        sides = [side for part in conjuncts(self.condition) if part.is_Relational for side in part.args]
        there, parts = self.problem.substituted({self.n: k}, *sides, self.condition)
        return answered(there, sp.Tuple(*parts))

    def holds_at(self, k: sp.Expr) -> bool:
        try:
            found = self.sides_at(k).value
        except Undefined:
            return False
        except TypeError:
            raise Unsolved("optimum.undecided", condition=self.written) from None
        return not found.has(sp.nan, sp.zoo) and self._decided(found[-1])

    def _decided(self, condition: sp.Basic) -> bool:
        if (truth := self.problem.ranges.without(self.n).holds(condition)) is None:
            raise Unsolved("optimum.undecided", condition=self.written)
        return truth

    def values_step(self, best: sp.Expr) -> Iterator[Step | Derived[Any]]:
        """The comparison at the answer, and at the integer before it."""
        tried = [k for k in (best - self.direction, best) if self.allows(k)]
        for k in tried if isinstance(self.condition, INEQUALITIES) else ():
            with suppress(Undefined):
                found = self.sides_at(k)
                left, right, truth = found.value
                if is_number(left) and is_number(right):
                    sign = (self.condition if truth is sp.true else self.condition.negated).rel_op
                    rule = "optimum.holds_at" if truth is sp.true else "optimum.fails_at"
                    yield found
                    yield step(rule, _compared(left, sign, right), point=relation(self.n, "=", k))

    def no_solution(self) -> Undefined:
        return Undefined("optimum.never", symbol=self.n, condition=self.written)

    def no_first(self) -> Undefined:
        key = "optimum.no_least" if self.direction > 0 else "optimum.no_greatest"
        return Undefined(key, symbol=self.n, condition=self.written)


def _rounded(value: sp.Expr, rival: sp.Expr) -> Formula:
    """A number in enough digits to tell it from a rival."""
    if value.is_Integer:
        return show(value)
    digits = next(d for d in count(5) if d > 30 or decimal(value, d) != decimal(rival, d))
    text = decimal(value, digits)
    if value.is_Rational and sp.Rational(text) == value:
        return Numeral(text if "e" in text else text.rstrip("0"))
    return Numeral(text, rounded=True)


def _compared(left: sp.Expr, sign: str, right: sp.Expr) -> Formula:
    return relation(_rounded(left, right), sign, _rounded(right, left))


def first_integer(
    problem: Problem, condition: sp.Basic, n: sp.Symbol, written: Formula, direction: int
) -> Derived[sp.Expr]:
    """The least (`direction` 1) or greatest (-1) integer in the range of n at which the condition holds."""
    demand = _Demand(problem, condition, n, written, direction)
    if (trend := trend_of_demand(problem, condition, n)) is not None:
        with suppress(Unsolved):
            return _by_bisection(demand, trend)
    try:
        formula = without_trivial_bound(answered(problem, condition))
    except Unsolved:
        return _by_trial(demand, MOST_QUESTION_TRIALS)
    in_formula = replace(demand, condition=formula.value)
    try:
        found = _by_solving(in_formula)
    except Unsolved:
        found = _by_trial(in_formula, MOST_FORMULA_TRIALS)
    return Derived(found.value, lambda: [formula, found])


def real_bound(
    problem: Problem, condition: sp.Basic, symbol: sp.Symbol, written: Formula, direction: int
) -> Derived[sp.Expr]:
    """The infimum (`direction` 1) or supremum (-1) of the real values of the symbol at which the condition holds."""
    formula = answered(problem, condition)
    demand = _Demand(problem, formula.value, symbol, written, direction)
    x, in_reals, domain = _over_the_reals(demand)
    if symbol.is_integer or in_reals.free_symbols - {x}:
        raise Unsolved("optimum.undecided", condition=written)
    cells = _joined(segments(sp.S.Zero, x, [*domain, in_reals], problem.ranges.without(symbol)))
    if not cells:
        raise Undefined("optimum.no_real_value", symbol=symbol, condition=written)
    bound, _ = cells[::direction][0][::direction][0]
    last = step("optimum.infimum" if direction > 0 else "optimum.supremum", symbol=symbol)
    return Derived(bound, lambda: [formula, *_solving_steps(demand, x, cells, bound), last])


def _over_the_reals(demand: _Demand) -> tuple[sp.Symbol, sp.Basic, list[sp.Basic]]:
    """A real symbol for n, the condition on it, and its domain; `Unsolved` if the condition needs whole numbers."""
    n, ranges = demand.n, demand.problem.ranges.without(demand.n)
    if demand.condition.has(sp.Sum, sp.Integral, sp.floor, sp.ceiling, sp.Mod, sp.binomial, sp.gamma, sp.factorial):
        raise Unsolved("optimum.undecided", condition=demand.written)
    x = sp.Symbol(n.name, real=True)
    condition = as_choices(substituted(demand.condition, {n: x}), x)
    bases = [power.base for power in condition.atoms(sp.Pow) if power.exp.has(x) and not power.base.has(x)]
    if any(ranges.sign(base) != 1 for base in bases):
        raise Unsolved("optimum.undecided", condition=demand.written)
    domain = [substituted(part, {n: x}) for part in demand.domain]
    radicands = [power.base for power in condition.atoms(sp.Pow) if power.exp.is_Rational and not power.exp.is_Integer]
    domain += [compare(radicand, ">=", 0) for radicand in radicands]
    return x, condition, domain


def _solving_steps(demand: _Demand, x: sp.Symbol, cells: list[tuple[End, End]], end: sp.Expr) -> Iterator[Step]:
    """From the condition to the intervals on which it holds, of which one `end` matters."""
    yield step("optimum.demand", demand.written if demand.condition.has(sp.Piecewise) else show(demand.condition))
    if isinstance(test := demand.condition, INEQUALITIES):
        yield from (step("optimum.that_is", line) for line in complement_lines(test))
        for line in normal_table_lines(test.lhs - test.rhs, test.rel_op):
            yield step("continuous.inverse_table", line)
    within = demand.problem.ranges.interval(demand.n)
    solutions = joined_by("or", (_between(x, *cell, within) for cell in cells))
    if not cells[1:] and is_infinite(cells[0][1][0]) and (square := _written_square(demand, end)):
        digits, sign = _rounded(end, floor(end + sp.S.Half)), ">=" if cells[0][0][1] else ">"
        solutions = relation(x, sign, square, "approx" if is_rounded(digits) else "=", digits)
    rule = "optimum.solved_numerically" if end.has(ImplicitRoot, sp.CRootOf) else "optimum.solved"
    yield step(rule, solutions, symbol=demand.n)


def _written_square(demand: _Demand, end: sp.Expr) -> Formula | None:
    """The end as (a/b)², if the condition compares a/√n with b."""
    if not isinstance(test := demand.condition, INEQUALITIES):
        return None
    above, below = test.lts * sp.sqrt(demand.n), test.gts
    if not (above.is_number and below.is_Rational and below != 0 and (above / below) ** 2 == end):
        return None
    top = book_number(above) if above.is_Rational else show(above)
    return (top if below == 1 else top / book_number(below)) ** 2


def _by_solving(demand: _Demand) -> Derived[sp.Expr]:
    """From all the real solutions of the condition."""
    ranges, direction = demand.problem.ranges.without(demand.n), demand.direction
    x, condition, domain = _over_the_reals(demand)
    if condition.free_symbols - {x}:
        return _by_formula_for_threshold(demand, condition, x)
    cells = _joined(segments(sp.S.Zero, x, [*domain, condition], ranges))
    for low, high in cells[::direction]:
        start, end = (low, high)[::direction]
        if is_infinite(start[0]):
            raise demand.no_first()
        best = first_integer_from(*start, direction)
        if is_infinite(end[0]) or not is_below(direction * first_integer_from(*end, -direction), direction * best):
            break
    else:
        raise demand.no_solution()
    if not demand.holds_at(best):
        raise Unsolved("optimum.undecided", condition=demand.written)

    def working() -> Iterator[Step | Derived[Any]]:
        by_formula = power_requirement_steps(demand.condition, demand.n, best) if direction > 0 else []
        yield from by_formula or _solving_steps(demand, x, cells, start[0])
        if not by_formula and start[0].has(ImplicitRoot, sp.CRootOf):
            yield from demand.values_step(best)
        yield _conclusion(demand, best)

    return Derived(best, working)


def _joined(cells: list[Segment]) -> list[tuple[End, End]]:
    """The intervals that some points and open intervals make up."""
    found: list[tuple[End, End]] = []
    for cell in cells:
        touches = bool(found) and found[-1][1] == (cell.low, not cell.is_point)
        found.append((found.pop()[0] if touches else (cell.low, cell.is_point), (cell.high, cell.is_point)))
    return found


def _written_end(value: sp.Expr) -> list[Any]:
    """An end of an interval with its digits."""
    if value.is_Integer or not value.is_number:
        return [value]
    digits = _rounded(value, floor(value + sp.S.Half))
    # The root of a quadratic in √n with a table's point in it is wanted only in digits.
    is_long = any(power.exp == sp.S.Half and power.has(sp.erfinv) for power in value.atoms(sp.Pow))
    if is_long or value.is_Rational or value.has(ImplicitRoot, sp.CRootOf):
        return [digits]
    return [_in_normal_point(value) or value, "approx", digits]


def _in_normal_point(value: sp.Expr) -> Formula | None:
    """A sample size as the square of the bound on √n, or a quantile as μ + zσ with σ as the root of the variance."""
    mean, term = sp.expand_mul(value).as_coeff_Add()
    multiple, power = term.as_independent(sp.erfinv, as_Add=False)
    inverse, exponent = power.as_base_exp()
    if not isinstance(inverse, sp.erfinv):
        return None
    point, variance = show(sp.sqrt(2) * inverse), multiple**2 / 2
    if exponent == 2 and mean == 0 and multiple.is_Rational and multiple > 0:
        root = sp.sqrt(multiple / 2)
        is_decimal = root.is_Rational and not is_rounded(book_number(root, fractions=False))
        return (book_number(root) * point if is_decimal else point / as_decimal(1 / root)) ** 2
    if exponent != 1 or mean == 0 or not variance.is_Integer or sp.sqrt(variance).is_Rational:
        return None
    spread = show(sp.sqrt(2) * sp.erfinv(abs(inverse.args[0]))) * function("sqrt", variance)
    return show(mean) - spread if is_below(term, 0) else show(mean) + spread


def _between(x: sp.Symbol, low: End, high: End, within: sp.Set) -> Formula:
    """An interval as inequalities, each end with its digits. An end of the whole range goes without saying."""
    above, below = (">=" if low[1] else ">"), ("<=" if high[1] else "<")
    if low[0] == high[0]:
        return relation(x, "=", *_written_end(low[0]))
    if high[0] == within.sup and not is_infinite(low[0]):
        return relation(x, above, *_written_end(low[0]))
    if low[0] == within.inf:
        return relation(x, below, *_written_end(high[0]))
    return relation(_written_end(low[0])[-1], above.replace(">", "<"), x, below, _written_end(high[0])[-1])


def _conclusion(demand: _Demand, best: sp.Expr) -> Step:
    return step("optimum.least" if demand.direction > 0 else "optimum.greatest", relation(demand.n, "=", best))


def _by_formula_for_threshold(demand: _Demand, condition: sp.Basic, x: sp.Symbol) -> Derived[sp.Expr]:
    """The answer in other symbols, if the condition holds on one side of a threshold."""
    ranges, (first, last) = demand.problem.ranges.without(demand.n), demand.ends
    inner = [compare(x, ">", 0)] if demand.problem.ranges.sign(demand.n) == 1 else []
    alone = all(part.free_symbols == {demand.n} and isinstance(part, INEQUALITIES) for part in demand.domain)
    if not (alone and is_infinite(last) and not any(part.has(sp.Pow, sp.Abs) for part in demand.domain)):
        raise Unsolved("optimum.undecided", condition=demand.written)
    cells = _joined(segments(sp.S.Zero, x, [*inner, condition], ranges))
    start, end = cells[0][:: demand.direction] if len(cells) == 1 else ((sp.oo, False), (sp.S.Zero, False))
    if is_singular(start[0]) or not is_infinite(end[0]):
        raise Unsolved("optimum.undecided", condition=demand.written)
    threshold = tidy(start[0], ranges)
    best = first_integer_from(threshold, start[1], demand.direction)
    if not is_infinite(first) and not ranges.holds(compare(demand.direction * (threshold - first), ">", -1)):
        best = (maximum if demand.direction > 0 else minimum)(first, best)
    sign = (">" if demand.direction > 0 else "<") + ("=" if start[1] else "")
    solved = step("optimum.solved", relation(x, sign, threshold), symbol=x)
    return Derived(best, lambda: [step("optimum.demand", show(demand.condition)), solved, _conclusion(demand, best)])


def _by_trial(demand: _Demand, most: int) -> Derived[sp.Expr]:
    """By trying each integer in turn from the end of the range."""
    first, last = demand.ends
    for k in () if is_infinite(first) else (first + demand.direction * tried for tried in range(most)):
        if is_below(demand.direction * last, demand.direction * k):
            raise demand.no_solution()
        if demand.allows(k) and demand.holds_at(k):
            break
    else:
        raise Unsolved("optimum.not_found", symbol=demand.n, condition=demand.written)

    def working() -> Iterator[Step | Derived[Any]]:
        if k != first:
            before = k - demand.direction
            yield step("optimum.tried", symbol=demand.n, first=first, last=before)
        yield from demand.values_step(k)
        yield _conclusion(demand, k)

    return Derived(k, working)


def _by_bisection(demand: _Demand, trend: int) -> Derived[sp.Expr]:
    """For a condition that holds on one side of a point, from the two integers around that point."""
    (first, last), direction = demand.ends, demand.direction
    if any(part.free_symbols != {demand.n} or not isinstance(part, INEQUALITIES) for part in demand.domain):
        raise Unsolved("optimum.undecided", condition=demand.written)
    if trend != direction:
        return _by_trial(demand, 1)
    low, high = sorted((first, last))

    def clipped(k: int) -> sp.Expr:
        return minimum(maximum(sp.Integer(k), low), high)

    reach = [direction * (2**power - 1) for power in range(MOST_DOUBLINGS)]
    good = next((k for k in map(clipped, reach) if demand.holds_at(k)), None)
    if good is None:
        raise Unsolved("optimum.not_found", symbol=demand.n, condition=demand.written)
    earlier = (clipped(good - direction - distance) for distance in reach)
    bad = next((k for k in earlier if k == first or not demand.holds_at(k)), None)
    if bad is None:
        raise Unsolved("optimum.not_found", symbol=demand.n, condition=demand.written)
    good = bad if bad == first and demand.holds_at(bad) else good
    good = bisected(demand.holds_at, bad, good)
    if not demand.allows(good):
        raise Unsolved("optimum.undecided", condition=demand.written)
    rule = "optimum.nested_upward" if direction > 0 else "optimum.nested_downward"
    in_laws = any(demand.n in variable.law.free_symbols for variable in demand.problem.variables(demand.condition))
    reason = phrase("optimum.more_summands" if in_laws else "optimum.nested_events", symbol=demand.n)
    monotone = step(rule, reason=reason, symbol=demand.n, condition=demand.written)
    return Derived(good, lambda: [monotone, *demand.values_step(good), _conclusion(demand, good)])
