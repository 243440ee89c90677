"""The global maximum or minimum of an answer over some of its symbols, by the maximiser of likelihoods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Name, applied, filled_in, listed
from symprob.derivation.steps import Derived, Role, Step, chain, grid, step
from symprob.errors import Undefined, Unsolved
from symprob.estimation.case_analysis import Values
from symprob.estimation.invariance import estimate_by_cases
from symprob.estimation.maxima import global_maximum, without_constraint
from symprob.estimation.maxima.monotone_intervals import monotone_intervals
from symprob.estimation.maxima.objective import Maximum, Objective, Peak, PlainNotation, ZeroLikelihood, no_method
from symprob.estimation.maxima.one_variable_steps import derivative_steps, short_value, sign_table, turning_point_steps
from symprob.estimation.maxima.segments import conditions_to_be_real
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import declared_signs
from symprob.exact.constants import absolute
from symprob.exact.logic import as_choices, compare, substituted
from symprob.exact.roots.end_limits import is_singular, limit_at
from symprob.exact.tidy import tidy
from symprob.inference.query_values import answered
from symprob.model.problem import Problem

_HEIGHT = sp.Dummy("height", real=True)


def optimum(
    problem: Problem, target: sp.Expr, unknowns: Sequence[sp.Symbol], written: Formula, direction: int, *, place: bool
) -> Derived[sp.Basic]:
    """The `place` of the maximum (`direction` 1) or minimum (-1) over the unknowns' ranges, or else its value."""
    inner = answered(problem, target)
    formula = inner.value
    if formula.has(sp.oo, -sp.oo):
        raise Unsolved("optimum.infinite", value=written)
    taken = {symbol.name for symbol in problem.symbols_used([target, formula])}
    # The working before this may have used f for a density.
    f, g = [Name(letter) for letter in (*"ghuvw", "phi", "psi") if letter not in taken][:2]
    real = () if formula.has(sp.Piecewise) else conditions_to_be_real(formula)
    known = problem.ranges.assuming(*declared_signs(*unknowns), *(part for part in real if part.has(*unknowns)))
    notation = PlainNotation(f, f, tuple(unknowns))
    idle = _idle_sizes(formula, unknowns, known) if place and not known.about(*unknowns) else {}
    known = known.assuming(*(compare(size, ">", least) for size, least in idle.items()))
    own = Objective(
        _terms(formula, unknowns), tuple(unknowns), known.about(*unknowns), known.without(*unknowns), notation
    )

    def find(ranges: Assumptions, values: Values) -> Maximum:
        function = own.within(ranges, values)
        found = (_binomial_peak(function) or global_maximum(function)) if direction > 0 else _minimum(function, g)
        if isinstance(found.failure, ZeroLikelihood):
            return replace(found, failure=Undefined("optimum.infeasible", unknowns=listed(unknowns)))
        return found if place else _with_height_for_peak(found, function, direction)

    if not place:
        extreme = Name(f.name, Name("max" if direction > 0 else "min"))
        notation = replace(notation, names={_HEIGHT: extreme})
    found = estimate_by_cases(find, unknowns if place else [_HEIGHT], own.ranges, notation, "estimation.together")
    value = found.value
    if isinstance(value, sp.Max) and len(value.args) == 2:
        middle, half = (tidy((value.args[0] + side * value.args[1]) / 2, own.ranges) for side in (1, -1))
        value = min(value, middle + absolute(half), key=sp.count_ops)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (inner, step("optimum.function", chain(notation.head, written, formula), unknowns=listed(unknowns)))
        for size, least in idle.items():
            trivial, rest = compare(size, "==", least), compare(size, ">=", least + 1)
            yield step("optimum.idle_size", trivial=trivial, rest=rest, function=f, unknowns=listed(unknowns))
        yield found

    return Derived(value, working)


def _binomial_peak(function: Objective) -> Maximum | None:
    """The maximum of C(n, k) times a positive factor over a count n, by the ratio of successive values."""
    n, ways = function.unknowns[0], next(iter(function.log.atoms(sp.binomial)), sp.S.One)
    if not (n.is_integer and function.log.free_symbols == {n} and ways.args[:1] == (n,) and ways.args[1].is_Integer):
        return None
    k, ranges = ways.args[1], function.inside
    below, above = (ranges.assuming(compare(n, sign, k)).refined(function.log) for sign in ("<", ">="))
    is_cut = below in (0, above) and ranges.holds(n >= 0)
    if function.unknowns[1:] or not is_cut or ranges.sign(scale := above / ways) != 1:
        return None
    # Below k the function is 0, and from there on it is positive and has a logarithm.
    terms = (sp.log(ways), *sp.Add.make_args(sp.expand_log(sp.log(scale))))
    found = global_maximum(replace(function, terms=terms, domain=(*function.domain, compare(n, ">=", k))))
    is_by_ratio = not found.failure and any(
        said.role is Role.SUCCESSIVE_RATIO for said in Derived(0, found.working).steps
    )
    return found if is_by_ratio else None


def _idle_sizes(formula: sp.Expr, unknowns: Sequence[sp.Symbol], ranges: Assumptions) -> dict[sp.Symbol, sp.Expr]:
    """The sizes at whose least value a polynomial is free of the unknowns, so that any point is as good as another."""
    if not formula.is_polynomial(*unknowns):
        return {}
    sizes = (n for n in sp.ordered(formula.free_symbols - {*unknowns}) if n.is_integer)
    least = {n: low for n in sizes if (low := ranges.interval(n).inf) == 1}
    return {n: low for n, low in least.items() if not sp.expand(substituted(formula, {n: low})).has(*unknowns, sp.nan)}


def _terms(formula: sp.Expr, unknowns: Sequence[sp.Symbol]) -> tuple[sp.Expr, ...]:
    for x in unknowns:
        formula = as_choices(formula, x)
    return tuple(formula.as_ordered_terms() if formula.is_polynomial(*unknowns) else sp.Add.make_args(formula))


def _minimum(function: Objective, letter: Name) -> Maximum:
    """The minimisers, which are the maximisers of minus the function; the `height` is that of the latter."""
    notation = replace(function.notation, function=letter, logarithm=letter)
    turned = replace(function, terms=tuple(-term for term in function.terms), notation=notation)
    found = global_maximum(turned)
    if isinstance(found.failure, Undefined) and not isinstance(found.failure, ZeroLikelihood):
        return replace(found, failure=Undefined("optimum.no_minimum", unknowns=listed(function.unknowns)))

    def working() -> Iterator[Step | Derived[Any]]:
        fixed, smaller = without_constraint(function) or ({}, function)
        if len(smaller.unknowns) == 1 and not smaller.unknowns[0].is_integer and not smaller.log.has(sp.Abs):
            yield from _minimum_steps(smaller, fixed, found.peaks)
            return
        line = chain(notation.head, -function.notation.head)
        yield step("optimum.turned", line, function=function.notation.function, opposite=letter)
        yield from found.working()

    return replace(found, working=working)


def _minimum_steps(function: Objective, fixed: Values, peaks: Sequence[Peak]) -> Iterator[Step]:
    """The first derivative test for a minimum in one real unknown; the `fixed` one was eliminated."""
    (x,), notation = function.unknowns, function.notation
    if fixed:
        line = chain(notation.head, notation.sum(function.terms))
        yield step("optimum.constraint", line, equation=notation.estimates(fixed))
    if not function.log.has(x):
        yield step("optimum.constant", function=notation.function, unknown=x)
        return
    runs = monotone_intervals(function, search=True)
    stretches = [run for run in runs if not run.is_point]
    result = listed(notation.estimates({x: peak.free.get(x, peak.values[x])}) for peak in peaks)
    if [run.sign for run in stretches] == [-1, 1] and stretches[0].formula == stretches[1].formula:
        yield from turning_point_steps(function, runs)
    else:
        yield from derivative_steps(function, runs)
        if stretches:
            yield step("maximum.trends", sign_table(stretches, x, notation), function=notation.function)
        ends = ((run.low, 1, run) if run.sign >= 0 else (run.high, -1, run) for run in stretches)
        lows = {end: partial(limit_at, run.formula, x, end, side, function.ranges) for end, side, run in ends}
        if len(lows) > 1:
            rows = [(short_value(end, notation), short_value(height(), notation)) for end, height in lows.items()]
            yield step("optimum.compare", grid((x, notation.head), rows), function=notation.function)
        yield step("optimum.lowest", result, function=notation.function)
    for y in fixed:
        yield step("maximum.back", *(notation.estimates({y: peak.values[y]}) for peak in peaks))


def _with_height_for_peak(found: Maximum, function: Objective, direction: int) -> Maximum:
    """The optimum with its value in the place of its peaks, which need not be known for that."""
    if isinstance(found.failure, Undefined):
        return found
    peak = found.peaks[0] if found.peaks and not found.peaks[0].free else None
    height = substituted(function.log, peak.values) if peak else sp.nan
    height = direction * found.height() if is_singular(height) else height
    if is_singular(height) or height.has(*function.unknowns):
        raise found.failure or no_method(function.notation)
    notation, height = function.notation, tidy(height, function.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from found.working()
        if peak:
            places = {x: short_value(peak.values[x], notation) for x in function.unknowns}
            is_plain = all(part.is_rational_function() for part in (function.log, *peak.values.values()))
            numbers = [filled_in(function.log, places)] if is_plain else []
            yield step("optimum.value_there", chain(applied(notation.function, *places.values()), *numbers, height))

    return Maximum((Peak({_HEIGHT: height}),), found.height, working)
