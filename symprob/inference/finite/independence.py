"""Whether quantities are independent, with a witness if they are not."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, is_condition
from symprob.exact.ranges import Ranges
from symprob.inference.finite.arguments.asked import taking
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

Working = Iterator[Step | Derived[Any]]
_MOST_GAPS = 12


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


def _inside(ranges: Ranges) -> Ranges:
    """The ranges without their ends, at which variables are constant and so independent of anything."""
    strict = {"<=": "<", ">=": ">"}
    return Ranges(
        tuple(
            compare(c.lhs, strict[c.rel_op], c.rhs) if getattr(c, "rel_op", "") in strict else c
            for c in ranges.conditions
        )
    )


@solver()
def independence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    names = listed(map(problem.show, quantities))
    if not has_evidence(problem) and len(independent_groups(quantities)) == len(quantities):
        return Derived(sp.true, lambda: [step("finite.independent_parts", quantities=names)])
    judge, doubtful = Judge(_inside(problem.ranges)), list[tuple[Key, sp.Expr]]()
    for key, gap in _gaps(ordered(problem, quantities), quantities):
        if 0 not in (signs := judge.signs(gap)):
            return Derived(sp.false, partial(_witness, problem, quantities, key, gap))
        doubtful += [(key, gap)] * (signs != {0})
        if len(doubtful) > _MOST_GAPS:
            break
    for key, gap in doubtful:
        if not is_zero(gap, problem.ranges):
            return Derived(sp.false, partial(_witness, problem, quantities, key, gap))
    if doubtful:
        raise Unsolved("finite.depends_on_sign", gap=doubtful[0][1])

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
