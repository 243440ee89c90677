"""A claim in symbols, tried at several points of their ranges."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symprob.checking.sampling import Sampling
from symprob.checking.verdict import Verdict, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import substituted
from symprob.exact.ranges import Ranges
from symprob.model.problem import Problem, Question
from symprob.model.samples import Sample
from symprob.model.variables import Variable, symbols_in

Point = dict[sp.Symbol, sp.Expr]
_ENOUGH, _MOST_POINTS = 3, 8


def symbols_of(question: Question) -> set[sp.Symbol]:
    """The symbols that the question depends on."""
    problem, stated = question.problem, (*question.targets, *question.points, *question.met)
    found = symbols_in(problem.condition, *stated, *(fact.relation for fact in problem.facts))
    laws = {id(v.law): v.law for v in problem.variables(*stated, *question.checked)}.values()
    found = found.union(*(law.free_symbols for law in laws), *(data.free_symbols for data in problem.samples))
    return {symbol for symbol in found if not isinstance(symbol, Variable)}


def by_name(value: sp.Basic, values: Mapping[sp.Symbol, sp.Basic]) -> sp.Basic:
    """The value with others for its symbols, whatever assumptions they carry."""
    named = {symbol.name: other for symbol, other in values.items()}
    try:
        return substituted(value, {s: named[s.name] for s in value.free_symbols if s.is_Symbol and s.name in named})
    except TypeError:
        # sympy refuses a comparison that is not real, even in a piece that is not reached.
        return sp.nan


def _points(ranges: Ranges, symbols: set[sp.Symbol], value: sp.Basic) -> list[Point]:
    """Points in the ranges, taking turns between the pieces of the value."""
    tests = sorted(value.atoms(Relational), key=sp.default_sort_key)
    pieces: dict[tuple[bool, ...], list[Point]] = {}
    for point in ranges.points(symbols, 40 if tests else _MOST_POINTS):
        pieces.setdefault(tuple(by_name(test, point) is sp.true for test in tests), []).append(point)
    return [point for turn in zip_longest(*pieces.values()) for point in turn if point][:_MOST_POINTS]


def _ends(ranges: Ranges, point: Point) -> Iterator[Point]:
    """The point with one symbol moved to an end that its range includes."""
    for symbol in point:
        interval = ranges.interval(symbol)
        for end in interval.boundary if isinstance(interval, sp.Interval) else ():
            moved = point | {symbol: end}
            fits = all(substituted(condition, moved) is not sp.false for condition in ranges.conditions)
            if fits and end in interval and (end.is_Integer or not symbol.is_integer):
                yield moved


def _drawn(sample: Sample, problem: Problem, size: int, seed: int) -> list[sp.Expr]:
    """A plausible sample, in short decimals."""
    oracle = Sampling(problem.unconditioned, [sample.variable], thorough=False)
    values = oracle.quantiles(0, np.random.default_rng(seed).uniform(0.03, 0.97, size))
    return [sp.Rational(f"{value:.5g}") for value in values]


def _with_data(value: sp.Basic, sample: Sample, data: list[sp.Expr]) -> sp.Basic:
    def expanded(node: sp.Sum | sp.Product) -> sp.Expr:
        (index, first, last), join = node.limits[-1], sp.Add if isinstance(node, sp.Sum) else sp.Mul
        body = node.func(node.function, *node.limits[:-1]) if len(node.limits) > 1 else node.function
        return _with_data(join(*(body.xreplace({index: sp.S(k)}) for k in range(first, last + 1))), sample, data)

    stem = sample.observations.name
    value = value.replace(
        lambda node: isinstance(node, sp.Sum | sp.Product) and all(end.is_Integer for end in node.limits[-1][1:]),
        expanded,
    )
    columns = {stem: data, f"{stem}_sorted": sorted(data)}
    terms = [x for x in value.atoms(sp.Indexed) if x.base.name in columns and x.indices[0].is_Integer]
    return value.xreplace({x: columns[x.base.name][x.indices[0] - 1] for x in terms})


def instance(question: Question, point: Point) -> Question:
    """The question at a point."""
    parts = question.targets, question.points, question.met, question.checked
    facts = [fact.relation for fact in question.problem.facts]
    problem, done = question.problem.substituted(point, *(item for part in parts for item in part), *facts)
    remaining = iter(done)
    targets, points, met, checked = (tuple(next(remaining) for _ in part) for part in parts)
    return replace(question, problem=problem, targets=targets, points=points, met=met, checked=checked)


def _concrete(
    question: Question, value: sp.Basic, point: Point, free: Collection[sp.Symbol], seed: int
) -> tuple[Question, sp.Basic]:
    fixed = {symbol: number for symbol, number in point.items() if symbol not in free}
    concrete, value = instance(question, fixed), by_name(value, fixed)
    if any(data.size is not None for data in question.problem.samples):
        truth, samples = instance(question, point).problem, list(concrete.problem.samples)
        for place, (sample, source) in enumerate(zip(samples, truth.samples, strict=True)):
            if sample.size is not None:
                data = _drawn(source, truth, int(sample.size), seed + place)
                samples[place] = replace(sample, counts=tuple((x, sp.S.One) for x in data), size=None)
                value = _with_data(value, sample, data)
        concrete = replace(concrete, problem=replace(concrete.problem, samples=tuple(samples)))
    return concrete, value


def at_points(
    question: Question,
    value: sp.Basic,
    test: Callable[[Question, sp.Basic], Verdict],
    free: Collection[sp.Symbol] = (),
    *,
    ends: bool = True,
) -> Verdict:
    """The verdict of a test of concrete claims, in which only the `free` symbols are left; `ends` of ranges too."""
    ranges, symbols = question.problem.ranges, symbols_of(question)
    symbols |= {typed for typed, original in question.symbols.items() if original in value.free_symbols}
    value = by_name(value, {symbol: symbol for symbol in symbols})
    general = any(data.size is not None for data in question.problem.samples)
    if not (general or symbols - set(free)):
        return test(question, value)
    points = _points(ranges, symbols, value) if symbols else [{}] * _ENOUGH

    def tried(point: Point, seed: int) -> Verdict:
        try:
            concrete, claimed = _concrete(question, value, point, free, seed)
            # The question may be undefined here, or the formula may hold only as a limit.
            if claimed in (sp.nan, sp.zoo) or (not claimed.has(sp.Piecewise) and claimed.has(sp.nan, sp.zoo)):
                return undecided("checking.impossible")
            verdict = test(concrete, claimed)
        except Unsolved as reason:
            return Verdict("undecided", reason)
        return verdict.at({symbol: number for symbol, number in point.items() if symbol not in free})

    agreed: list[Verdict] = []
    doubts: list[Verdict] = []
    for seed, point in enumerate(points):
        if (verdict := tried(point, seed)).status == "refuted":
            return verdict
        (agreed if verdict else doubts).append(verdict)
        if len(agreed) == _ENOUGH or sum(doubt.reason.key != "checking.impossible" for doubt in doubts) == _ENOUGH:
            break
    if not agreed or len(agreed) < min(2, len(points)):
        return doubts[-1] if doubts else undecided("checking.no_points")
    corners = list(_ends(ranges, points[0]))[:4] if ends and not (general or free) else []
    return next((v for v in (tried(corner, 0) for corner in corners) if v.status == "refuted"), agreed[0].unproved())
