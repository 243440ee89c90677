"""A normal approximation as books work it: standardise the quantity itself, and read Φ from a table."""

from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import (
    Approximate,
    Formula,
    as_decimal,
    function,
    joined_by,
    relation,
    with_node_replaced,
)
from symprob.derivation.steps import Chain, Step, chain, step
from symprob.exact.constants import is_infinite
from symprob.exact.logic import conjuncts
from symprob.exact.regions.decomposition import Limits
from symprob.exact.special_functions import standard_normal_cdf
from symprob.exact.tidy import tidy
from symprob.families.whole_line import Normal
from symprob.inference.continuous.interval_steps import normal_table_steps, standard_score, standardised_links
from symprob.model.problem import Problem
from symprob.thresholds.statistics import LONG_VARIANCE

Bounds = tuple[Any, Any]
"""The inequalities that bound an interval from below and from above; None where it has no end."""


def bounds_of_intervals(event: sp.Basic) -> list[Bounds] | None:
    """The event as a union of intervals, from left to right; None unless it is written as one."""
    intervals = []
    for part in event.args if isinstance(event, sp.Or) else [event]:
        sides = {getattr(bound, "rel_op", "=")[0]: bound for bound in conjuncts(part)}
        if len(sides) < len(conjuncts(part)) or not sides or not sides.keys() <= {">", "<"}:
            return None
        intervals.append((sides.get(">"), sides.get("<")))
    return sorted(intervals, key=lambda bounds: bounds[0] is not None)


def written_bounds(quantity: Formula, intervals: list[Bounds], law: Normal | None = None) -> Formula:
    """The event that the quantity is in one of the intervals; with a law, every side is standardised by it."""

    def side(value: Any) -> Formula:
        is_formula = isinstance(value, sp.Expr) and not value.is_number
        return standard_score(law, value if is_formula else as_decimal(value)) if law else as_decimal(value)

    events = []
    for low, high in intervals:
        if low is None or high is None:
            bound = high if low is None else low
            events.append(relation(side(quantity), bound.rel_op, side(bound.rhs)))
        else:
            sign = low.rel_op.replace(">", "<")
            events.append(relation(side(low.rhs), sign, side(quantity), high.rel_op, side(high.rhs)))
    return joined_by("or", events)


def standardising_steps(
    problem: Problem, head: Formula, quantity: Formula, law: Normal, intervals: list[Bounds], value: sp.Expr
) -> list[Step] | None:
    """From a probability to its approximate value; None if that is not just the differences of Φ over the intervals."""
    x = sp.Dummy()
    limits = [
        Limits(x, -sp.oo if low is None else low.rhs, sp.oo if high is None else high.rhs) for low, high in intervals
    ]
    heights = (
        [standard_normal_cdf(end if is_infinite(end) else (end - law.mu) / law.sigma) for end in ends]
        for _, *ends in limits
    )
    if value.has(sp.Piecewise) or tidy(sp.Add(*(high - low for low, high in heights)) - value, problem.ranges) != 0:
        return None
    differences = standardised_links(law, limits)[-1]
    scores = problem.head("P", written_bounds(quantity, intervals, law))
    table = list(normal_table_steps(law, limits, head, value))
    line = chain(head, scores, Approximate(differences, value), *([] if table else [value]))
    table = [replace(said, lines=tuple(_approximated(line, head, value) for line in said.lines)) for said in table]
    score, variance = standard_score(law, quantity), law.sigma**2
    if not (table and variance.is_Rational and variance >= LONG_VARIANCE) or law.sigma.is_Rational:
        return [step("approximations.standardise", line, score=score), *table]
    root, deviation = function("sqrt", variance), book_number(law.sigma)

    def evaluated(line: Any) -> Chain:
        return chain(*(with_node_replaced(side, root, deviation) for side in (line.head, *line.links)))

    return [
        step("approximations.deviation", relation(root, "approx", deviation)),
        step("approximations.standardise", evaluated(line), score=with_node_replaced(score, root, deviation)),
        *(replace(said, lines=tuple(map(evaluated, said.lines))) for said in table),
    ]


def _approximated(line: Any, head: Formula, value: sp.Expr) -> Any:
    """A chain that starts at the probability goes on with ≈."""
    if not isinstance(line, Chain) or line.head != head:
        return line
    return chain(head, Approximate(line.links[0], value), *line.links[1:])
