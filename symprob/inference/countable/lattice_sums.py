"""Sums over the integer points of a region, as iterated sums between limits."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import sympy as sp

from symprob import limits as sizes
from symprob.derivation.steps import Derived
from symprob.errors import NoMethod, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import BRANCHING, disjoint_conjunctions, resolve_branches
from symprob.exact.constants import is_nonnegative
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import NOT_FINITE
from symprob.exact.logic import Distinct, all_of, compare, conjuncts, indicator, substituted
from symprob.exact.series import are_terms_real
from symprob.exact.series.factorials import gamma_arguments
from symprob.inference.countable.index_conditions import (
    integrality_condition,
    nearer_to_linear,
    summation_limits,
    without_floor,
)
from symprob.inference.countable.lattice_cells import LatticeCell
from symprob.inference.countable.residues import periodic_part, split_by_residues
from symprob.inference.series_steps import sum_with_steps
from symprob.thresholds.sums_and_integrals import LARGEST_LISTED_INDEX, MOST_PERMUTED_INDICES, WIDEST_LISTED_SYMBOL


class LatticeSummer:
    """Sums cells until only conditions on the symbols are left, within a budget of work."""

    def __init__(self, ranges: Assumptions) -> None:
        self.ranges, self.visited = ranges, 0

    def sum_cells(self, cells: list[LatticeCell]) -> list[LatticeCell]:
        """Cells without indices that have the same total for each key."""
        return [done for cell in cells for plain in self._without_branches(cell) for done in self._sum_cell(plain)]

    def _without_branches(self, cell: LatticeCell) -> Iterator[LatticeCell]:
        """The cell in parts whose conditions are conjunctions, and in which nothing branches."""
        self.visited += 1
        if self.visited > sizes.LATTICE_CELLS:
            raise Unsolved("countable.too_many_cells", limit=sizes.LATTICE_CELLS)
        if cell.condition is sp.false or cell.weight == 0:
            return
        if cell.done and not cell.indices and not cell.weight.has(sp.zoo, sp.I):
            yield cell
            return
        parts = sp.Tuple(cell.condition, cell.weight, cell.key)
        hidden = (node for node in parts.atoms(Distinct, sp.Pow) if isinstance(node, Distinct) or node.base == 0)
        parts = substituted(parts, {node: _as_choices(node) for node in hidden})
        # Only conditions that will stay as they are may rule a branch out.
        known = self.ranges.assuming(*(part for part in conjuncts(parts[0]) if not part.has(*BRANCHING)))
        for relations, (condition, weight, key) in resolve_branches(parts, known):
            if weight != 0:
                conditions = (*relations, *conjuncts(condition))
                self._check_defined(conditions, cell.indices)
                real = sp.nan if weight.has(sp.zoo, sp.I) else weight
                for region in disjoint_conjunctions(all_of(map(without_floor, conditions)), self.ranges):
                    yield replace(cell, condition=all_of(region), weight=real, key=key)

    def _check_defined(self, parts: tuple[sp.Basic, ...], indices: tuple[sp.Symbol, ...]) -> None:
        """Refuse a condition that may divide by zero, or the like, at a point that the other conditions allow."""
        for part in (part for part in parts if part.has(sp.Pow, sp.log)):
            within = self.ranges.assuming(*(other for other in parts if other is not part))
            if not all(are_terms_real(part, k, within) for k in indices) and not within.empty:
                raise Unsolved("countable.meaningless", condition=part)

    def _sum_cell(self, cell: LatticeCell) -> list[LatticeCell]:
        """The first move that gives a closed form: to regroup the terms, sum over an index, or list its values."""
        if not cell.indices:
            return [cell]
        if fixed := self._solve_equation(cell):
            return self.sum_cells([fixed])
        free = [k for k in cell.indices if not cell.key.has(k) or periodic_part(cell, k) is not None]
        tried = free[: MOST_PERMUTED_INDICES if len(cell.indices) <= MOST_PERMUTED_INDICES else 1]
        total = _shared_total(cell)
        moves = [] if total is None else [partial(_regroup_by_total, cell, total)]
        moves += [partial(self._sum_over_index, cell, k) for k in tried]
        moves += [partial(self._list_values, cell, k) for k in cell.indices[::-1]]
        unevaluated, failure = None, None
        for move in moves:
            try:
                found = self.sum_cells(move())
            except Unsolved as error:
                failure = failure or error
                continue
            if len(cell.indices) == 1 or not any(part.weight.has(sp.Sum) for part in found):
                return found
            unevaluated = unevaluated or found
        if unevaluated is None:
            raise failure or NoMethod()
        return unevaluated

    def _solve_equation(self, cell: LatticeCell) -> LatticeCell | None:
        """The cell with an index that an equation determines replaced by its value."""
        solutions = []
        for equation, k in product(conjuncts(cell.condition), cell.indices):
            if isinstance(equation, sp.Eq) and equation.has(k):
                gap = equation.lhs - equation.rhs
                if (slope := linear_slope(gap, k)) and not slope.has(*cell.indices) and self.ranges.sign(slope):
                    solutions.append((equation, k, sp.expand(k - gap / slope)))
        if not solutions:
            return None
        equation, k, value = min(solutions, key=lambda solution: not solution[2].is_integer)
        if (integral := integrality_condition(value)) is sp.false:
            return replace(cell, condition=sp.false)
        others = all_of(part for part in conjuncts(cell.condition) if part != equation)
        return replace(cell, condition=others).at({k: value}).where(integral)

    def _list_values(self, cell: LatticeCell, k: sp.Symbol) -> list[LatticeCell]:
        """A cell for each value of an index that has few."""
        # A product of indices is bounded more easily with the links between them left out.
        apart = [part for part in conjuncts(cell.condition) if len(part.free_symbols) == 1 or _is_nonlinear(part)]
        known = dict.fromkeys([self.ranges.assuming(cell.condition), Assumptions(tuple(apart))])
        ends = range(-LARGEST_LISTED_INDEX, LARGEST_LISTED_INDEX)

        def reach(side: int) -> int:
            """The greatest possible value (`side` 1) or the least (-1), by bisection."""

            def beyond(end: int) -> bool:
                return any(within.assuming(compare(side * k, ">=", end + 1)).empty for within in known)

            if not beyond(ends.stop):
                raise Unsolved("countable.infinitely_many") if cell.key else NoMethod()
            return side * (ends.start + bisect_left(ends, True, key=beyond))

        high = reach(1)
        return [cell.at({k: sp.Integer(value)}) for value in range(reach(-1), high + 1)]

    def _sum_over_index(self, cell: LatticeCell, k: sp.Symbol) -> list[LatticeCell]:
        """The cell summed over k or, if its conditions on k are not yet limits, brought nearer to that."""
        if (node := periodic_part(cell, k)) is not None:
            return split_by_residues(cell, k, node, self.ranges)
        own, others = sp.sift(conjuncts(cell.condition), lambda part: part.has(k), binary=True)
        for relation in own:
            rest = [part for part in (*own, *others) if part is not relation]
            within = self.ranges.assuming(*rest)
            simpler = within.reduced(relation)
            simpler = within.reduced(nearer_to_linear(relation, k, within)) if simpler is relation else simpler
            if simpler is not relation:
                return [replace(cell, condition=all_of([*rest, simpler]))]
            if isinstance(relation, sp.Eq) or (relation.lhs - relation.rhs).diff(k).has(*cell.indices):
                raise Unsolved("countable.condition", condition=relation)
        return self._sum_within_limits(cell, k, own, others)

    def _sum_within_limits(
        self, cell: LatticeCell, k: sp.Symbol, own: list[sp.Basic], others: list[sp.Basic]
    ) -> list[LatticeCell]:
        """The sums over k, whose `own` conditions are linear, for each choice of the tightest lower and upper limit."""
        outer = self.ranges.assuming(*others)
        lows, highs = summation_limits(own, k, outer)
        if any(end.is_Integer for end in highs):
            highs = [end for end in highs if not _vanishes_beyond(cell.weight, k, end)]
        found = []
        starts, stops = _tightest_limits(lows, ">", -sp.oo), _tightest_limits(highs, "<", sp.oo)
        for (low, above), (high, below) in product(starts, stops):
            tests = [*above, *below]
            # The formulas for sums of powers also give 0 for an empty sum, which saves a piece.
            simple = cell.weight not in NOT_FINITE and not any(map(gamma_arguments, cell.weight.atoms(sp.Function)))
            if not (simple and outer.assuming(*tests).holds(compare(low, "<=", high + 1))):
                tests.append(compare(low, "<=", high))
            for region in disjoint_conjunctions(all_of(map(without_floor, tests)), outer):
                ranges, placed = outer.assuming(*region, *tests), replace(cell, condition=all_of([*others, *region]))
                done = _sum_between(placed, k, low, high, ranges)
                by_value = _by_few_values(placed.where(*own), ranges) if done.weight.has(sp.Sum, sp.uppergamma) else []
                found += by_value or [done]
        return found


def _by_few_values(cell: LatticeCell, ranges: Assumptions) -> list[LatticeCell]:
    """A cell for each value of an integer symbol that has very few, since the series may have a closed form at each."""
    for symbol in sorted(cell.weight.free_symbols - set(cell.indices), key=sp.default_sort_key):
        if symbol.is_integer and (span := ranges.interval(symbol)).measure <= WIDEST_LISTED_SYMBOL:
            values = span.intersect(sp.S.Integers)
            return [cell.at({symbol: v}).where(compare(v, "<=", symbol), compare(symbol, "<=", v)) for v in values]
    return []


def _vanishes_beyond(weight: sp.Expr, k: sp.Symbol, end: sp.Expr) -> bool:
    """Whether the weight is a binomial coefficient times powers, so that a symbolic limit need not be compared."""
    others = [factor for factor in sp.Mul.make_args(weight) if factor != sp.binomial(end, k)]
    plain = all(not factor.as_base_exp()[0].has(k) for factor in others)
    return bool(plain and is_nonnegative(end) and not end.is_number and sp.binomial(end, k) in weight.args)


def _is_nonlinear(relation: sp.Basic) -> bool:
    return any(term.as_coeff_Mul()[1].args for term in sp.Add.make_args(relation.lhs - relation.rhs))


def _shared_total(cell: LatticeCell) -> sp.Expr | None:
    """A sum of indices that the weight divides by, or takes a root of."""
    for power in sorted(cell.weight.atoms(sp.Pow), key=sp.default_sort_key):
        slopes = [linear_slope(power.base, k) for k in cell.indices if power.base.has(k)]
        awkward = power.exp.is_number and not (power.exp.is_Integer and power.exp > 0)
        if awkward and len(slopes) > 1 and set(slopes) <= {1, -1} and power.base.is_integer:
            return power.base
    return None


def _regroup_by_total(cell: LatticeCell, total: sp.Expr) -> list[LatticeCell]:
    """The cell with the total as an index in place of one of its terms, to be summed last."""
    k = next(index for index in cell.indices if total.has(index))
    s = cell.new_index("s")
    placed = cell.at({k: (s - total.xreplace({k: sp.S.Zero})) / total.diff(k)})
    return [replace(placed, indices=(*placed.indices, s)).with_remark("countable.regrouped", total=total, index=s)]


def _sum_between(cell: LatticeCell, k: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> LatticeCell:
    if low == high:
        return cell.at({k: low})
    total = (
        Derived(cell.weight) if cell.weight in NOT_FINITE else sum_with_steps(None, cell.weight, k, low, high, ranges)
    )
    return replace(
        cell,
        weight=total.value,
        indices=tuple(index for index in cell.indices if index != k),
        summand=cell.summand if cell.done else cell.weight,
        done=sp.Tuple(*cell.done, (k, low, high)),
        working=(*cell.working, total),
    )


def _tightest_limits(ends: list[sp.Expr], tighter: str, none: sp.Expr) -> Iterator[tuple[sp.Expr, list[sp.Basic]]]:
    """Each end with the conditions under which it is the limit; a tie goes to the simpler."""
    ends = sorted(ends, key=lambda end: (sp.count_ops(end), len(end.free_symbols), end.sort_key())) or [none]
    for place, end in enumerate(ends):
        beats_simpler = [compare(end, tighter, other) for other in ends[:place]]
        yield end, beats_simpler + [compare(end, tighter + "=", other) for other in ends[place + 1 :]]


def _as_choices(node: sp.Expr) -> sp.Expr:
    """A count of different values, or a power of zero, through indicators."""
    if isinstance(node, Distinct):
        terms = node.terms
        return sp.Add(*(indicator(all_of(compare(a, "!=", b) for b in terms[:place])) for place, a in enumerate(terms)))
    return indicator(compare(node.exp, "==", 0))
