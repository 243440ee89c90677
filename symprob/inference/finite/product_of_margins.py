"""Independence in a finite model: whether the joint table is the product of its margins."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, relation, rounded_decimal, short_decimal
from symprob.derivation.formula import product as multiplied
from symprob.derivation.steps import Derived, chain, derived_by, step
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, is_condition
from symprob.inference.finite.engine.joint_weights import JointWeights, NativeValues
from symprob.inference.finite.engine.native_values import ValueComparer, to_sympy
from symprob.inference.finite.engine.weights import Weight, lowest_terms
from symprob.inference.finite.explanations.abridging import is_long_fraction
from symprob.inference.finite.explanations.known_results import Working, with_parts_in_order
from symprob.inference.finite.explanations.of_probabilities import premise_working
from symprob.inference.finite.explanations.of_tables import table_working
from symprob.inference.finite.expression_forms import event_of_values
from symprob.inference.finite.joint_tables import event_probability, sorted_weights
from symprob.inference.rules.independent_events import independent_by_construction
from symprob.inference.symbolic_independence import dependent_unless_zero, independent_where_zero
from symprob.model.problem import Problem
from symprob.thresholds import finite as thresholds


def _gaps_from_product(found: JointWeights, quantities: tuple[sp.Basic, ...]) -> Iterator[tuple[NativeValues, sp.Expr]]:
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


def _dependence(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic] | None:
    """The verdict, if some joint value has a probability that is not always the product of its margins."""
    judge, doubtful = ValueComparer(problem.ranges), dict[sp.Expr, NativeValues]()
    for key, gap in _gaps_from_product(sorted_weights(problem, quantities), quantities):
        if 0 not in (signs := judge.signs(gap)):
            return Derived(sp.false, partial(_dependence_working, problem, quantities, key))
        if signs != {0} and -gap not in doubtful:
            doubtful.setdefault(gap, key)
        if len(doubtful) > thresholds.MOST_DOUBTFUL_GAPS:
            break
    if not doubtful:
        return None
    for gap in sorted(doubtful, key=sp.count_ops)[: thresholds.MOST_GAPS_SOLVED]:
        with suppress(Unsolved):
            witness = partial(_dependence_working, problem, quantities, doubtful[gap])
            return dependent_unless_zero(problem, quantities, gap, witness)
    if len(doubtful) > thresholds.MOST_DOUBTFUL_GAPS or not all(gap.free_symbols for gap in doubtful):
        raise Unsolved("finite.depends_on_zero", gap=next(iter(doubtful)))

    def reason() -> Working:
        yield from table_working(problem, quantities)
        yield step("finite.independent_if_products")

    return independent_where_zero(problem, map(sp.factor, doubtful), reason)


def independence_by_margins(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[sp.Basic]:
    names = listed(map(problem.show, quantities))
    if found := independent_by_construction(problem, quantities) or _dependence(problem, quantities):
        return found

    def working() -> Working:
        if len(quantities) == 2 and all(map(is_condition, quantities)):
            yield from _compare_with_product(problem, quantities, list(quantities))
            yield step("finite.independent_events")
        else:
            yield _joint_table(problem, quantities)
            yield step("finite.independent", quantities=names)

    return Derived(sp.true, working)


def _joint_table(problem: Problem, quantities: tuple[sp.Basic, ...]) -> Derived[JointWeights]:
    return derived_by(sorted_weights(problem, quantities), table_working(problem, quantities))


def _compare_with_product(problem: Problem, quantities: tuple[sp.Basic, ...], events: list[sp.Basic]) -> Working:
    together, worked = all_of(events), []
    if len(events) == 2 and not all(map(is_condition, quantities)):
        yield _joint_table(problem, quantities)
    else:
        problem = with_parts_in_order(problem, together)
        for event in events:
            yield from premise_working(problem, event)
        worked = list(premise_working(problem, together))
        yield from worked
    chance, *margins = (event_probability(problem, event) for event in (together, *events))
    value = lowest_terms(sp.Mul(*margins))
    # A long fraction is printed as a decimal, so what it is compared with needs one too.
    needs_digits = is_long_fraction(value) and chance.is_Rational and chance.q > 1
    digits = [short_decimal(chance) or rounded_decimal(chance)] if needs_digits else []
    joint = [] if worked else [chain(problem.head("P", together), chance, *digits)]
    heads = multiplied(problem.head("P", event) for event in events)
    yield step("finite.margins_product", *joint, chain(heads, multiplied(margins), value))


def _dependence_working(problem: Problem, quantities: tuple[sp.Basic, ...], key: NativeValues) -> Working:
    """The working for one joint value whose probability is not the product of its margins."""
    events = [event_of_values([quantity], [to_sympy(value)]) for quantity, value in zip(quantities, key, strict=True)]
    yield from _compare_with_product(problem, quantities, events)
    unequal = relation(problem.head("P", all_of(events)), "!=", multiplied(problem.head("P", e) for e in events))
    yield step("finite.dependent", unequal, quantities=listed(map(problem.show, quantities)))
