"""Independent events about variables that are not finite, replaced by Bernoulli indicators."""

from collections.abc import Iterator
from itertools import product

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import abridged, listed, relation
from symprob.derivation.steps import Derived, Step, step
from symprob.exact.logic import all_of, compare, indicator, is_condition, negation
from symprob.families.discrete import Bernoulli
from symprob.families.listed_laws import Table
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.family_sums import unused_letter
from symprob.inference.rules.model_structure import independent_groups
from symprob.inference.rules.reductions import Reduction, substitute_if_isolated
from symprob.inference.rules.simplify_evidence import is_continuous_equation
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.variables import draw, has_finite_support, variables_in
from symprob.thresholds.rules import FEWEST_TRIALS, MOST_EVENTS_IN_TRIAL


def _indivisible_events(node: sp.Basic) -> Iterator[sp.Basic]:
    """The greatest conditions that do not fall apart into independent ones."""
    if not variables_in(node):
        return
    joined = isinstance(node, sp.And | sp.Or) and len(independent_groups(node.args)) > 1
    if is_condition(node) and not joined and not _compares_indicators(node):
        yield node
    else:
        yield from (event for part in node.args for event in _indivisible_events(part))


def _compares_indicators(node: sp.Basic) -> bool:
    return any(side.atoms(Relational) for part in node.atoms(Relational) for side in part.args)


def replace_events_by_indicators(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Each independent group of events becomes a draw of indicators.

    There must be several small groups, no other use of their variables, no equation in a continuous one, and no sample.
    """
    if (
        problem.samples
        or sum(not has_finite_support(variable.law) for variable in problem.variables(*targets)) < FEWEST_TRIALS
    ):
        return None
    found = set(_indivisible_events(sp.Tuple(problem.condition, *targets)))
    events = sorted(found, key=lambda event: (variables_in(event)[0].serial, str(event)))
    groups = independent_groups(events)
    if len(groups) < FEWEST_TRIALS or any(len(group) > MOST_EVENTS_IN_TRIAL for group in groups):
        return None
    masks = {event: compare(sp.Dummy(), "==", 1) for event in events}
    if any(map(is_continuous_equation, sp.Tuple(*events).atoms(sp.Eq))) or not substitute_if_isolated(
        problem, targets, masks, *events
    ):
        return None
    outcomes = [[row for row in product((1, 0), repeat=len(group)) if any(row)] for group in groups]
    patterns = [
        all_of(event if bit else negation(event) for event, bit in zip(group, row, strict=True))
        for group, rows in zip(groups, outcomes, strict=True)
        for row in rows
    ]
    chances = ask_once_per_copy(problem.unconditioned, ProbabilityOf, patterns)
    if any(chance.value.has(sp.Piecewise) for chance in chances):
        return None
    stem = unused_letter(problem, targets, "IJB")
    values: dict[sp.Basic, sp.Basic] = {}
    remaining = iter(chances)
    for group, rows in zip(groups, outcomes, strict=True):
        weights = {row: next(remaining).value for row in rows}
        rest = {(0,) * len(group): 1 - sp.Add(*weights.values())}
        law = Bernoulli.of(weights[1,]) if len(group) == 1 else Table(weights | rest)
        bits = draw(law, [(stem, events.index(event) + 1) for event in group])
        for event, bit in zip(group, bits, strict=True):
            values |= {indicator(event): bit, event: compare(bit, "==", 1)}
    restated = substitute_if_isolated(problem, targets, values)

    def working() -> Iterator[Step | Derived[object]]:
        yield from list(dict.fromkeys(chances))[:4]
        bits = [values[indicator(event)] for event in events]
        lines = dict.fromkeys(relation(bit.point, "~", bit.law) for bit in bits)
        yield step("rules.trials", *list(lines)[:3], bits=listed(abridged(bits, 3)), events=listed(abridged(events, 3)))

    return restated and Reduction(*restated, working)
