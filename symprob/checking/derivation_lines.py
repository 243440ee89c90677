"""The test of a derivation's lines: each equality that it shows is evaluated in ball arithmetic."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import sympy as sp
from flint import arb, fmpq

from symprob.checking.floats.arrays import ArrayEvaluator
from symprob.checking.floats.integrals_and_sums import integral_or_sum
from symprob.checking.instances.trial_points import substitute_by_name
from symprob.checking.read_back import read_formula
from symprob.checking.verdict import Verdict, refuted
from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Value, total
from symprob.derivation.steps import Chain, Grid, Line, Role, Step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.logic import Choice, substituted
from symprob.exact.precision import working_precision
from symprob.model.problem import Claim
from symprob.thresholds.checking import LINE_POINTS

_BRANCHING = (sp.Piecewise, Choice, sp.Abs, sp.Min, sp.Max, sp.floor, sp.ceiling, sp.Mod, sp.sign)


def _enclosure(expression: sp.Expr, point: dict[sp.Symbol, sp.Rational]) -> arb:
    """A ball around the expression at a point, with its integrals and sums found by quadrature."""
    if not expression.has(sp.Integral, sp.Sum):
        if expression.has(sp.Piecewise, Choice, sp.Mod, sp.floor, sp.ceiling):
            expression = substituted(expression, point)
        found = ball(expression, {symbol: arb(fmpq(number.p, number.q)) for symbol, number in point.items()})
        return found if isinstance(found, arb) else arb("nan")
    # Each is taken apart from the rest, so that a difference of two loses no more than their margins.
    expression = substituted(expression, {s: number for s, number in point.items() if s in expression.free_symbols})
    stated = [node for node in expression.atoms(sp.Integral, sp.Sum) if not node.free_symbols]
    try:
        numbers = {node: float(integral_or_sum(node, ArrayEvaluator({}))) for node in stated}
    except Unsolved:
        return arb("nan")
    balls = {node: arb(x, 1e-5 * abs(x)) if np.isfinite(x) else arb("nan") for node, x in numbers.items()}
    return ball(expression, balls)


def _surely_differ(first: sp.Expr, second: sp.Expr, ranges: Assumptions) -> bool:
    """True only if the two differ at every point where both have values."""
    if first == second or first.has(sp.Indexed) or second.has(sp.Indexed):
        return False
    if first.is_Rational and second.is_Rational:
        return True
    symbols = first.free_symbols | second.free_symbols
    # A step may hold only in a case that its sentence names, where a modulus or a choice has one form.
    if symbols and (first.has(*_BRANCHING) or second.has(*_BRANCHING)):
        return False
    differences = 0
    for point in ranges.points(symbols, LINE_POINTS):
        with working_precision(200):
            sides = [_enclosure(side, point) for side in (first, second)]
        if all(side.is_finite() for side in sides):
            if sides[0].overlaps(sides[1]):
                return False
            differences += 1
    return differences >= (3 if symbols else 1)


def _equalities(line: Line) -> Iterator[list[Formula]]:
    """The formulas that a line says are equal: the links of a chain, or a table's margin and the sum of its cells."""
    if isinstance(line, Chain):
        head = read_formula(line.head)
        yield [line.head, *line.links] if head is not None and head.is_number else list(line.links)
    if isinstance(line, Grid) and line.margins:
        cells = [row[1:] for row in line.rows]
        for *parts, margin in (*cells, *zip(*cells, strict=True)):
            yield [total(parts), margin]


def _is_special_case(step: Step) -> bool:
    """Whether the step's sentence has an equation in it, under which its lines need only hold."""
    nodes = [node for word in step.words.values() for node in word.walk()]
    return any("=" in getattr(n, "signs", ()) or (isinstance(n, Value) and n.value.has(sp.Eq)) for n in nodes)


def _false_equality(links: list[Formula], step: Step, ranges: Assumptions, symbols: set[sp.Symbol]) -> Verdict | None:
    readable = [(link, value) for link in links if (value := read_formula(link)) is not None]
    if _is_special_case(step):
        readable = [(link, value) for link, value in readable if not value.free_symbols]
    for (first, left), (second, right) in combinations(readable, 2):
        # A general formula has letters of its own, which the next link replaces by numbers.
        if left.free_symbols - symbols == right.free_symbols - symbols and _surely_differ(left, right, ranges):
            return replace(refuted("checking.unequal", first=first, second=second), step=step)
    return None


def fault_in_steps(answer: Answer) -> Verdict | None:
    """The refutation of the first line that is false, or of a last line that is not the answer."""
    steps, claim = answer.steps, answer.claim
    ranges, symbols = (claim.problem.ranges, set(claim.symbols)) if isinstance(claim, Claim) else (Assumptions(), set())
    for step in steps:
        for links in (links for line in step.lines for links in _equalities(line)):
            if (fault := _false_equality(links, step, ranges, symbols)) is not None:
                return fault
    last = steps[-1].lines[-1] if steps and steps[-1].lines else None
    value = answer.derived.value
    # These end by comparing probabilities, or in one of several cases.
    if (isinstance(claim, Claim) and claim.kind.located) or (last and _is_special_case(steps[-1])):
        return None
    if any(step.role is Role.EQUAL_PRIORS for step in steps):
        return None
    if isinstance(last, Chain) and last.links and isinstance(value, sp.Expr) and not value.is_Matrix:
        shown = read_formula(last.links[-1])
        if shown is not None and shown.free_symbols <= symbols:
            claimed = substitute_by_name(value, {symbol: symbol for symbol in symbols})
            if claimed.free_symbols <= symbols and _surely_differ(shown, claimed, ranges):
                return replace(refuted("checking.last_line", shown=last.links[-1], claimed=value), step=steps[-1])
    return None
