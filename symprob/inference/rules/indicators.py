"""Independent events about variables that are not finite, replaced by Bernoulli indicators."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import abridged, filled_in, listed, relation, rounded_decimal, show_each
from symprob.derivation.steps import Derived, Role, Step, chain, derived_by, step
from symprob.exact.logic import all_of, compare, indicator, is_condition, is_indicator, negation
from symprob.exact.tidy import tidy
from symprob.families.discrete import Bernoulli, Binomial
from symprob.families.listed_laws import Table
from symprob.inference.rules.expectation_rules import ask_once_per_copy
from symprob.inference.rules.family_sums import new_variable, unused_letter
from symprob.inference.rules.model_structure import independent_groups, moment_key
from symprob.inference.rules.reductions import Reduction, fixed_steps, substitute_if_isolated
from symprob.inference.rules.simplify_evidence import is_continuous_equation
from symprob.model.law_questions import ProbabilityOf
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, draw, has_finite_support, variables_in
from symprob.thresholds.rules import FEWEST_TRIALS, MOST_EVENTS_IN_TRIAL, MOST_TRIALS_WITH_LETTER
from symprob.thresholds.sums_and_integrals import NORMAL_TABLE_DIGITS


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
    endless = sum(not has_finite_support(variable.law) for variable in problem.variables(*targets))
    if problem.samples or endless < FEWEST_TRIALS:
        return None
    found = set(_indivisible_events(sp.Tuple(problem.condition, *targets)))
    events = sorted(found, key=lambda event: (variables_in(event)[0].serial, str(event)))
    groups = independent_groups(events)
    if len(groups) < FEWEST_TRIALS or any(len(group) > MOST_EVENTS_IN_TRIAL for group in groups):
        return None
    masks = {event: compare(sp.Dummy(), "==", 1) for event in events}
    has_equation = any(map(is_continuous_equation, sp.Tuple(*events).atoms(sp.Eq)))
    if has_equation or not substitute_if_isolated(problem, targets, masks, *events):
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
    if len(groups) == len(events) and (binomial := _as_binomial_count(problem, targets, events, chances)):
        return binomial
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
        yield step(
            "rules.trials", *abridged(lines, 4), bits=listed(abridged(bits, 3)), events=listed(abridged(events, 3))
        )

    return restated and Reduction(*restated, working)


def _as_binomial_count(
    problem: Problem, targets: tuple[sp.Basic, ...], events: list[sp.Basic], chances: Sequence[Derived[sp.Expr]]
) -> Reduction | None:
    """The number of independent events that happen as one variable, if they are equally likely and only counted."""
    chance, count = chances[0].value, sp.Add(*map(indicator, events))
    if chance in (0, 1) or any(other.value != chance for other in chances) or count not in problem.names:
        return None
    variable = new_variable(problem, targets, Binomial.of(len(events), chance), "NTW")
    if (restated := substitute_if_isolated(problem, targets, {count: variable}, *events)) is None:
        return None
    simpler = replace(restated[0], names={**problem.names, variable: problem.show(count)})
    law = _trials_step(simpler, variable, _letter_for_chance(simpler, variable))
    return Reduction(simpler, restated[1], fixed_steps(*list(dict.fromkeys(chances))[:4], law))


def _letter_for_chance(problem: Problem, count: Variable) -> sp.Symbol | None:
    """A letter for a binomial chance such as 2 − Φ(1) − Φ(2), which books do not carry through the working."""
    trials, chance = count.law.parameters
    if chance.is_number and chance.has(sp.erf) and trials in range(MOST_TRIALS_WITH_LETTER + 1):
        return sp.Symbol(unused_letter(problem, (count,), "pqr"), positive=True)
    return None


def _trials_step(problem: Problem, count: Variable, p: sp.Symbol | None) -> Step:
    trials, chance = count.law.parameters
    law = relation(problem.show(count), "~", Binomial.of(trials, p) if p else count.law)
    stated = relation(p, "approx", rounded_decimal(chance, NORMAL_TABLE_DIGITS)) if p else chance
    return step("finite.binomial", law, trials=trials, chance=stated)


def with_chance_lettered(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A question about one binomial count, worked with a letter for a chance whose digits are put in at the end."""
    variables = problem.variables(*question.parts)
    if problem.has_evidence or len(variables) != 1 or not isinstance((count := variables[0]).law, Binomial):
        return None
    if (p := _letter_for_chance(problem, count)) is None:
        return None
    trials, chance = count.law.parameters
    lettered = new_variable(problem, question.parts, Binomial.of(trials, p), "NTW")
    names = {**problem.names, lettered: problem.show(count)}
    own = replace(problem, ranges=problem.ranges.inside(p, sp.S.Zero, sp.S.One), names=names)
    found = own.solve(question.with_parts([part.xreplace({count: lettered}) for part in question.parts]))
    if found.value.free_symbols != {p} or not found.value.is_polynomial(p):
        return None
    value, digits = tidy(found.value.xreplace({p: chance})), rounded_decimal(chance, NORMAL_TABLE_DIGITS)
    links = filled_in(found.value, {p: digits}), rounded_decimal(value, NORMAL_TABLE_DIGITS - 1)
    line = chain(question.head(problem), *links)
    last = step("rules.with_chance", line, chance=relation(p, "approx", digits), role=Role.ANSWER)
    return derived_by(value, [_trials_step(problem, count, p), found, last])


def indicator_moment(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """The variance or covariance of indicators, from the probabilities of their events if those are numbers."""
    targets = question.targets
    if not all(map(is_indicator, targets)):
        return None
    events = [targets[0].condition, targets[-1].condition, all_of(part.condition for part in targets)]
    chances = [problem.solve(ProbabilityOf(event)) for event in events]
    if not all(chance.value.is_Rational for chance in chances):
        return None
    first, second, both = (chance.value for chance in chances)

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        heads = [problem.head("P", event) for event in events]
        is_alike = moment_key(problem, targets[:1]) == moment_key(problem, targets[1:])
        for place, chance in enumerate(chances):
            if place == 1 and is_alike:
                yield step("finite.by_symmetry", chain(heads[1], second))
            elif chance.steps[-1].role is not Role.STATED_FACT:
                yield chance
        forms = heads, show_each((first, second, both))
        links = (ab - a * b if targets[1:] else a - a**2 for a, b, ab in forms)
        rule = "facts.indicator_covariance" if targets[1:] else "facts.indicator_variance"
        yield step(rule, chain(question.head(problem), *links, both - first * second))

    return Derived(both - first * second, working)
