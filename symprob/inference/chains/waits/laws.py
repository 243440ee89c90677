"""The distribution and quantiles of a function of a process's path, from the probabilities of its values."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, listed, relation
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Unsolved
from symprob.exact.constants import ascending, is_below
from symprob.exact.logic import all_equal, compare, indicator
from symprob.families.by_formula import Mass
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.inference.chains.waits.tail_of_wait import still_waiting
from symprob.inference.chains.working.matrix_steps import SmallChain
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.inference.quantiles import least_integer, quantile_step
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.reductions import fixed_steps
from symprob.model.law_questions import DistributionOf, JointTable, ProbabilityOf, TableOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import SequenceTerm
from symprob.thresholds.chains import LONGEST_WAIT_SEARCHED, MOST_STATES_SHOWN

_ARBITRARY_FUNCTION = sp.Function("g")


def table_of_values(problem: Problem, quantities: tuple[sp.Expr, ...]) -> Derived[JointTable] | None:
    """The joint table of the quantities, with each entry found as a probability.

    The possible values are read from the mean of g(quantities) for an undefined function g, which has a term for each.
    """
    if any(_is_endless_wait(quantity.as_coeff_Add()[1]) for quantity in quantities):
        return _table_from_tails(problem, *quantities) if not quantities[1:] and _is_endless_wait(*quantities) else None
    mean = problem.unconditioned.solve(MeanOf(_ARBITRARY_FUNCTION(*quantities) * indicator(problem.condition))).value
    points = sorted((call.args for call in mean.atoms(_ARBITRARY_FUNCTION)), key=sp.default_sort_key)
    if sp.Tuple(*points).has(sp.oo, -sp.oo) or not points:
        raise Unsolved("chains.no_method")
    if all(point[0].is_number for point in points):
        points = ascending(points, key=lambda point: point[0])
    events = {point: all_equal(quantities, point) for point in points}
    chances = {point: problem.solve(ProbabilityOf(event)) for point, event in events.items()}
    table = {point: found.value for point, found in chances.items() if found.value != 0}

    def working() -> Iterator[Step | Derived[Any]]:
        small = None if quantities[1:] else SmallChain.of(problem, quantities[0])
        if small and isinstance(term := quantities[0], SequenceTerm) and small.reaches(term.index):
            yield from small.law_steps(int(term.index))
        else:
            yield from chances.values()
        rows = ([*point, chance] for point, chance in table.items())
        yield step("chains.table", grid([*map(problem.show, quantities), Name("P")], rows))

    return Derived(table, working)


def _is_endless_wait(time: sp.Basic) -> bool:
    return isinstance(time, FirstIndex) and time.high is sp.oo and bool(time.low.is_Integer)


def _table_from_tails(problem: Problem, time: sp.Expr) -> Derived[JointTable] | None:
    """The table of a wait that is sure to end within a few steps."""
    times = [time.low + lag for lag in range(MOST_STATES_SHOWN)]
    end = next((k for k in times if problem.solve(ProbabilityOf(compare(time, ">", k))).value == 0), None)
    if end is None:
        return None
    tails = {k: problem.solve(ProbabilityOf(still_waiting(problem, time, k))) for k in times if k < end}
    heights = [sp.S.One, *(tail.value for tail in tails.values()), sp.S.Zero]
    table = {(k,): lowest_terms(a - b) for k, (a, b) in zip(times, pairwise(heights), strict=False) if a != b}
    lines = (
        relation(problem.head("P", compare(time, ">", k)), "=", x)
        for k, x in zip([*tails, end], heights[1:], strict=True)
    )
    rows = grid([problem.show(time), Name("P")], ([*key, chance] for key, chance in table.items()))
    return Derived(table, fixed_steps(*tails.values(), step("chains.table_from_tails", listed(lines), rows)))


def law_of_quantity(problem: Problem, question: DistributionOf) -> Derived[Distribution]:
    """The law as a table or, for a waiting time that is finite with probability 1, as a mass function."""
    time, *others = question.targets
    is_wait = not others and _is_endless_wait(time)
    if table := _table_from_tails(problem, time) if is_wait else problem.solve(TableOf(*question.targets)):
        return Derived(Table.of_rows(table.value), lambda: [table])
    k = sp.Symbol(unused_letter(problem, (time,), "knj"), integer=True)
    times = (time.low + lag for lag in range(MOST_STATES_SHOWN))
    earliest = next((j for j in times if problem.solve(ProbabilityOf(compare(time, ">", j))).value != 1), time.low)
    mass = problem.assuming(possible := compare(k, ">=", earliest)).solve(ProbabilityOf(compare(time, "==", k)))
    if problem.solve(ProbabilityOf(time.has_come(sp.oo))).value != 1:
        raise Unsolved("chains.may_not_end")
    return Derived(Mass(k, mass.value, possible), lambda: [mass])


def quantile_of_wait(problem: Problem, time: sp.Expr, level: sp.Expr) -> Derived[sp.Expr] | None:
    """The least k with P(T ≤ k) at least the level, by doubling and halving."""
    symbols = {x for x in problem.symbols_used([time, level]) if not isinstance(x, sp.Dummy) and not hasattr(x, "law")}
    if not isinstance(time, FirstIndex) or not time.low.is_Integer or symbols or level == 1:
        return None

    def by(k: int) -> Derived[sp.Expr]:
        if k > LONGEST_WAIT_SEARCHED:
            raise Unsolved("chains.many_steps")
        return problem.solve(ProbabilityOf(compare(time, "<=", k)))

    place = least_integer(lambda k: k >= int(time.low) and not is_below(by(k).value, level), int(time.low))

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (by(place - 1), by(place))
        heights = {sp.Integer(k): by(k).value for k in (place - 1, place)}
        yield quantile_step(problem, time, level, heights, rounded=True)

    return Derived(sp.Integer(place), working)
