"""A limiting law as the limit of the exact distribution function, density or mass function."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Name, applied, listed, relation
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.case_analysis import split_into_cases
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.estimation.convergence.formula_steps import limit_steps, tends
from symprob.estimation.convergence.limit_theorems import Diverges, NoTheorem
from symprob.estimation.likelihood_steps import write_bounds
from symprob.estimation.maxima.objective import Notation
from symprob.estimation.maxima.segments import Segment, segments
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.logic import Choice, all_of, compare, negation, strictly
from symprob.exact.names import unused_name
from symprob.exact.roots.end_limits import limit_at
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Table
from symprob.families.recognition import recognise_family
from symprob.model.law_questions import CdfOf, DensityOf, MassOf
from symprob.model.problem import Problem

_PLAIN = Notation(Name("F"), Name("F"), ())


def _argument(problem: Problem, target: sp.Expr, *, integer: bool = False) -> sp.Symbol:
    taken = {symbol.name for symbol in problem.symbols_used([target])}
    name = unused_name("kjmw" if integer else "xtyzuw", taken)
    return sp.Symbol(name, integer=True) if integer else sp.Symbol(name, real=True)


def limit_of_densities(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Distribution] | None:
    """A named law whose density or mass function is the limit of the target's, which is enough by Scheffé's theorem."""
    x = _argument(problem, target, integer=bool(target.is_integer))
    question = (MassOf if x.is_integer else DensityOf)(target, at=[x])
    exact = problem.solve(question)
    for low in (sp.S.Zero, -sp.oo):
        inside = GrowingSymbol(growth.n, growth.ranges.assuming(compare(x, ">=" if x.is_integer else ">", low)))
        with suppress(Undecided, Undefined):
            height = inside.limit(exact.value)
            law = recognise_family(height, x, low, sp.oo, growth.ranges) if height.has(x) else None
            if law is not None and sp.gammasimp(sp.powsimp(height / law.density(x), force=False)) == 1:
                line = tends(question.head(problem), law.density(x))
                last = step("convergence.scheffe", line, law=law)
                return Derived(law, lambda: [exact, *limit_steps(exact.value, inside), last])  # noqa: B023
    return None


def _limit_by_intervals(formula: sp.Expr, x: sp.Symbol, growth: GrowingSymbol) -> list[Segment]:
    """The limit of a function of x on each open interval on which it has one formula."""

    def argue(ranges: Assumptions, values: Any) -> sp.Expr:
        return sp.nan if values else GrowingSymbol(growth.n, ranges).limit(formula)

    whole: sp.Expr = sp.nan
    for case in split_into_cases(argue, growth.ranges, on=lambda condition: condition.has(x)):
        whole = Choice(all_of(case.conditions), case.result, whole) if case.conditions else case.result
    cells: list[Segment] = []
    for cell in (cell for cell in segments(whole, x, [], growth.ranges) if not cell.is_point):
        continues = cells and cells[-1].formula == cell.formula
        cells.append(Segment(cells.pop().low if continues else cell.low, cell.high, cell.formula))
    return cells


def _written_interval(x: sp.Symbol, cell: Segment) -> Formula | None:
    bounds = write_bounds([compare(cell.low, "<", x), compare(x, "<", cell.high)], [x], _PLAIN)
    return listed(bounds) if bounds else None


def _steps_at_large_sizes(
    problem: Problem, growth: GrowingSymbol, question: CdfOf, formula: sp.Expr, cells: Sequence[Segment]
) -> Iterator[Step | Derived[Any]]:
    """The distribution function on each interval, without the pieces that matter only at small sizes."""
    (x,), n = question.points, growth.n
    for cell in sorted(cells, key=lambda cell: not cell.formula.has(x)):
        inside = GrowingSymbol(n, growth.ranges.inside(x, cell.low, cell.high))
        piece, interval = inside.piece(formula), _written_interval(x, cell)
        if piece != cell.formula and not cell.formula.has(x):
            raise NoTheorem(problem.show(question.targets[0]))
        if not cell.formula.has(x):
            yield step("convergence.constant_there", relation(question.head(problem), "=", piece), interval=interval)
            continue
        tests = (test for test in sp.ordered(formula.atoms(Relational)) if test.has(n))
        large = [test if inside.holds(test) else negation(test) for test in tests]
        yield step("convergence.fix_point", interval=interval or x, symbol=n)
        found = replace(problem, ranges=inside.ranges.assuming(*map(strictly, large))).solve(question)
        yield found
        yield from limit_steps(found.value, inside)


def limit_of_distribution_functions(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Any]:
    """The law whose distribution function is the limit of the target's; ∞ or −∞ if all the probability escapes."""
    x, ranges, n = _argument(problem, target), growth.ranges, growth.n
    exact = problem.solve(question := CdfOf(target, at=[x]))
    cells = _limit_by_intervals(exact.value, x, growth)
    if any(cell.formula.has(sp.nan, sp.floor, sp.ceiling) for cell in cells):
        raise NoTheorem(problem.show(target))
    ends = [[limit_at(c.formula, x, end, side, ranges) for end, side in ((c.low, 1), (c.high, -1))] for c in cells]
    steps = zip(cells, pairwise(ends), strict=False)
    jumps = {cell.high: size for cell, (left, right) in steps if (size := tidy(right[0] - left[1], ranges)) != 0}
    limit = sp.Piecewise(*((c.formula, compare(x, "<", c.high)) for c in cells[:-1]), (cells[-1].formula, True))
    moving = [cell for cell in cells if cell.formula.has(x)]
    found: Any
    if limit in (0, 1):
        found = sp.oo if limit == 0 else -sp.oo
    elif growth.sign(ends[0][0]) or growth.sign(1 - ends[-1][1]):
        raise Diverges("convergence.escapes", quantity=problem.show(target), limit=limit)
    elif not moving:
        found = Table(jumps)
    else:
        cell, alone = moving[0], len(moving) == 1 and not jumps
        found = recognise_family(cell.formula.diff(x), x, cell.low, cell.high, ranges) if alone else None
        found = found or CDF(x, limit)

    def working() -> Iterator[Step | Derived[Any]]:
        at_large_sizes = None
        if len(moving) == 1 and exact.value.has(sp.Piecewise):
            with suppress(Unsolved, Undecided):
                at_large_sizes = list(_steps_at_large_sizes(problem, growth, question, exact.value, cells))
        yield from at_large_sizes or [exact]
        for cell in [] if at_large_sizes else moving:
            with suppress(Undecided):
                inside = GrowingSymbol(n, ranges.inside(x, cell.low, cell.high))
                yield from list(limit_steps(exact.value, inside, _written_interval(x, cell)))
        head = applied("P", relation(problem.show(target), "<=", x))
        yield step("convergence.pointwise", tends(head, limit), point=x, growth=tends(n, sp.oo))

    return Derived(found, working)
