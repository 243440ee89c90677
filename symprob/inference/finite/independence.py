"""Whether quantities are independent, with a witness if they are not."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, chain, step
from symprob.errors import Unsolved
from symprob.exact.constants import number_sign
from symprob.exact.logic import all_of, is_condition, strictly
from symprob.exact.ranges import Ranges
from symprob.inference.finite.arguments.asked import Working, taking
from symprob.inference.finite.arguments.events import event_working
from symprob.inference.finite.arguments.laws import law_working
from symprob.inference.finite.engine.tally import Key, Tally
from symprob.inference.finite.engine.values import Judge, symbolic
from symprob.inference.finite.engine.weights import Weight, neat
from symprob.inference.finite.measures import chance, has_evidence, ordered
from symprob.inference.finite.pieces import solver
from symprob.inference.rules.structure import independent_groups
from symprob.inference.validation.totals import is_zero
from symprob.model.problem import Problem

_MOST_GAPS = 12
_POINTS = 24


def _gaps(found: Tally, quantities: tuple[sp.Basic, ...]) -> Iterator[tuple[Key, sp.Expr]]:
    """The joint values whose probability is not the product of their margins, each with the difference."""
    margins: list[dict[Any, Weight]] = [{} for _ in quantities]
    for key, weight in found.weights.items():
        for margin, value in zip(margins, key, strict=True):
            margin[value] = margin.get(value, 0) + weight
    scale = found.total ** (len(quantities) - 1)
    columns = [sorted(m, reverse=True) if is_condition(q) else m for m, q in zip(margins, quantities, strict=True)]
    for key in product(*columns):
        difference = found.weights.get(key, 0) * scale - math.prod(map(dict.__getitem__, margins, key))
        if difference != 0 and (gap := found.ring.ratio(difference, scale * found.total)) != 0:
            yield key, gap


def _dependence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> tuple[Key, sp.Expr] | None:
    """A joint value whose probability is not the product of its margins, with the difference.

    At the ends of the symbols' ranges variables are constant, and so independent of anything; those are left aside.
    """
    inside, doubtful = Ranges(tuple(map(strictly, problem.ranges.conditions))), []
    judge = Judge(inside)
    for key, gap in _gaps(ordered(problem, quantities), quantities):
        if 0 not in (signs := judge.signs(gap)):
            return key, gap
        doubtful += [(key, gap)] * (signs != {0})
        if len(doubtful) > _MOST_GAPS:
            break
    if not doubtful:
        return None
    if not (unequal := [(key, gap) for key, gap in doubtful if not is_zero(gap, problem.ranges)]):
        raise Unsolved("finite.depends_on_zero", gap=doubtful[0][1])
    for factor in set.intersection(*(_factors(gap) for _, gap in unequal)):
        sides = {number_sign(factor.xreplace(point)) for point in inside.points(factor.free_symbols, _POINTS)}
        if sides >= {-1, 1} and 0 in judge.signs(factor):
            raise Unsolved("finite.depends_on_zero", gap=factor)
    return unequal[0]


def _factors(gap: sp.Expr) -> set[sp.Expr]:
    """The factors of a rational function's numerator, scaled as `assume p != 1/2` would have them."""
    if not gap.free_symbols or not gap.is_rational_function():
        return set()
    return {sp.monic(factor) for factor, _ in sp.factor_list(sp.numer(sp.together(gap)))[1] if factor.free_symbols}


@solver()
def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    names = listed(map(problem.show, quantities))
    if not has_evidence(problem) and len(independent_groups(quantities)) == len(quantities):
        return Derived(sp.true, lambda: [step("finite.independent_parts", quantities=names)])
    if found := _dependence(problem, quantities):
        return Derived(sp.false, partial(_witness, problem, quantities, *found))

    def working() -> Working:
        if len(quantities) == 2 and all(map(is_condition, quantities)):
            yield from _compared(problem, quantities, list(quantities))
            yield step("finite.independent_events", quantities=names)
        else:
            yield from law_working(problem, quantities)
            yield step("finite.independent", quantities=names)

    return Derived(sp.true, working)


def _compared(problem: Problem, quantities: tuple[sp.Basic, ...], events: list[sp.Basic]) -> Working:
    if len(events) == 2 and not all(map(is_condition, quantities)):
        yield from law_working(problem, quantities)
    else:
        for event in (all_of(events), *events):
            yield from event_working(problem, event, aside=True)
    margins = [chance(problem, event) for event in events]
    heads = multiplied(problem.head("P", event) for event in events)
    joint = chain(problem.head("P", all_of(events)), chance(problem, all_of(events)))
    yield step("finite.margins_product", joint, chain(heads, multiplied(margins), neat(sp.Mul(*margins))))


def _witness(problem: Problem, quantities: tuple[sp.Basic, ...], key: Key, gap: sp.Expr) -> Working:
    events = [taking([quantity], [symbolic(value)]) for quantity, value in zip(quantities, key, strict=True)]
    yield from _compared(problem, quantities, events)
    unequal = relation(problem.head("P", all_of(events)), "!=", multiplied(problem.head("P", e) for e in events))
    names = listed(map(problem.show, quantities))
    if 0 in Judge(problem.ranges).signs(gap):
        yield step("finite.dependent_unless", unequal, quantities=names, gap=gap)
    else:
        yield step("finite.dependent", unequal, quantities=names)
