"""Explaining probabilities that the model states: those of one variable whose parents are fixed, or of one draw."""

from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import phrase, quotient
from symprob.derivation.steps import Derived, derived_by, step
from symprob.exact.constants import is_positive
from symprob.exact.logic import conjuncts, substituted
from symprob.families.discrete import Binomial, EquallyLikely
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Determined, Draw
from symprob.families.vectors import Multinomial
from symprob.inference.finite.engine.conditional_tables import fill_template, law_template
from symprob.inference.finite.engine.joint_weights import joint_weights
from symprob.inference.finite.explanations.known_results import KnownProbability, Steps
from symprob.inference.finite.explanations.mass_functions import (
    MassFunction,
    by_adding_masses,
    by_law,
    choose,
    equally_likely_step,
    family_formula_step,
    formula_step,
    mass_term,
    probability_that,
)
from symprob.inference.finite.expression_forms import compared_quantities, is_neither
from symprob.inference.rules.model_structure import parents_in, underlying_draws
from symprob.model.law_questions import DistributionOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, ancestry, variables_in
from symprob.thresholds import finite as thresholds


def law_given_evidence(problem: Problem, variable: Variable) -> Distribution | None:
    """The variable's law, if the evidence fixes its parameters and says nothing else about it."""
    seen = underlying_draws(
        problem.condition, *(parent for sample in problem.samples for parent in sample.variable.parents)
    )
    if isinstance(variable.law, Determined) or variable.siblings[0] in seen:
        return None
    return _only_possible_law(problem, variable)


def _only_possible_law(problem: Problem, variable: Variable) -> Distribution | None:
    if not (parameters := law_template(variable.law).parameters):
        return variable.law
    laws = {
        fill_template(variable.law, key)
        for key in joint_weights(problem, parameters, effort=thresholds.PREMISE_EFFORT).weights
    }
    return laws.pop() if len(laws) == 1 else None


def stated_by_model(asked: KnownProbability) -> Steps | None:
    variable, *others = variables_in(asked.event)
    if isinstance(urn := variable.law, Draw):
        if others or asked.problem.samples or _is_for_addition_rule(asked.event, sp.Integer(len(urn.values))):
            return None
        return _one_draw(asked, variable)
    law = law_given_evidence(asked.problem, variable) if set(others) <= set(variable.siblings) else None
    if law is None or (isinstance(law, EquallyLikely) and _is_for_addition_rule(asked.event, law.size())):
        return None
    if isinstance(law, Multinomial) and not others:
        chance = law.chances[variable.position]
        own = Binomial.of(law.n, chance)
        term = mass_term(asked.problem, own)
        counting = formula_step(asked.problem, variable, own, "finite.binomial", trials=law.n, chance=chance)
        return by_adding_masses(asked, variable, MassFunction([counting], term, term))
    return by_law(asked, variable.point, law)


def by_chosen_urn(asked: KnownProbability) -> Steps | None:
    """Several draws from an urn that the condition only serves to choose."""
    problem, (first, *others) = asked.problem, variables_in(asked.event)
    if not others or not set(others) <= set(first.siblings) or not first.parents or problem.samples:
        return None
    if not isinstance(urn := law_given_evidence(problem, first), Draw):
        return None
    chosen = replace(problem.unconditioned, supposed=(*problem.supposed, problem.show(problem.condition)))
    chosen, (event,) = chosen.substituted({}, asked.event, laws=dict.fromkeys(first.siblings, urn))
    return _in_case(problem, asked.explain(replace(asked, problem=chosen, event=event)))


def _in_case(problem: Problem, steps: Steps) -> Steps:
    """Steps that hold only for the urn that the evidence chooses, with that said at their start."""
    if not steps:
        return []
    first, *others = steps
    if isinstance(first, Derived):
        # A premise stays one, so that it can be recalled.
        inner = _in_case(problem, list(first.steps))
        return [derived_by(first.value, inner), *others] if inner else _in_case(problem, others)
    return [
        step("finite.in_case", *first.lines, evidence=problem.evidence, reason=phrase(first.rule, **first.words)),
        *others,
    ]


def _is_for_addition_rule(event: sp.Basic, values: sp.Expr) -> bool:
    """Whether it is a union over many values, such as that a number is a multiple of 3 or of 5, or its opposite."""
    many = is_positive(values - thresholds.MOST_UNIFORM_VALUES_IN_UNION)
    return many and (isinstance(event, sp.Or) or is_neither(event)) and len(compared_quantities(event)) > 1


def by_binomial_law(asked: KnownProbability) -> Steps | None:
    """A sum of binomial variables with one success probability is binomial, as is the number kept of such a count."""
    problem, (quantity, *others) = asked.problem, compared_quantities(asked.event)
    variables = problem.variables(quantity)
    if others or not variables[1:] or not all(isinstance(variable.law, Binomial) for variable in variables):
        return None
    found = problem.solver.by_general_rules(problem, DistributionOf(quantity))
    if found is None or not isinstance(found.value, Binomial):
        return None
    formula, term = family_formula_step(problem, quantity, found.value), mass_term(problem, found.value)
    return by_adding_masses(asked, quantity, MassFunction([found, formula], term, term))


def by_given_binomial_total(asked: KnownProbability) -> Steps | None:
    """One of two binomial variables with one success probability, given their total; that probability cancels."""
    event, given, free = asked.event, asked.problem.condition, asked.problem.unconditioned
    if asked.problem.samples or not all(isinstance(part, sp.Eq) and part.rhs.is_Integer for part in (event, given)):
        return None
    parts = variables_in(given)
    if len(parts) != 2 or given.lhs != sp.Add(*parts) or event.lhs not in parts or asked.value == 0:
        return None
    if any(part.parents or not isinstance(part.law, Binomial) for part in parts):
        return None
    total = free.solver.by_general_rules(free, DistributionOf(given.lhs))
    if total is None or not isinstance(total.value, Binomial):
        return None
    counts: list[tuple[sp.Basic, Any, sp.Expr]]
    counts = [(x, x.law, event.rhs if x == event.lhs else given.rhs - event.rhs) for x in parts]
    counts.append((given.lhs, total.value, given.rhs))
    heads = [probability_that(free, count, "=", value) for count, _, value in counts]
    masses = [mass_term(free, law)(value) for _, law, value in counts]
    ways = [choose(law.n, value) for _, law, value in counts]
    links = (first * second / both for first, second, both in (heads, masses, ways))
    return [total, asked.final_step("finite.given_binomial_total", *links)]


def _draws_set_aside(problem: Problem, variable: Variable) -> dict[Variable, sp.Basic] | None:
    """Other draws from the variable's urn, each with its part of the condition; None if that says more of the urn."""
    draws, set_aside = set(variable.siblings), {}
    for part in conjuncts(problem.condition):
        if not draws.isdisjoint(variables_in(part)):
            first, *others = variables_in(part)
            if others or first == variable or first in set_aside:
                return None
            set_aside[first] = part
    return set_aside if parents_in(ancestry(variables_in(problem.condition))) & draws <= set(set_aside) else None


def _one_draw(asked: KnownProbability, variable: Variable) -> Steps | None:
    """Whichever draw it is, it is equally likely to be any item that the condition has not set aside."""
    urn, set_aside = _only_possible_law(asked.problem, variable), _draws_set_aside(asked.problem, variable)
    if not isinstance(urn, Draw) or set_aside is None:
        return None
    fits = {value: substituted(asked.event, {variable: value}) for value in urn.values}
    if not set(fits.values()) <= {sp.true, sp.false}:
        return None
    favourable = sp.Add(*(count for value, count in zip(urn.values, urn.weights, strict=True) if fits[value]))
    for draw, condition in set_aside.items():
        # It has to be known whether the item that is set aside is a favourable one.
        possible = {fit for value, fit in fits.items() if substituted(condition, {draw: value}) is not sp.false}
        if len(possible) > 1:
            return None
        favourable -= int(sp.true in possible)
    left = urn.size - len(set_aside)
    share = quotient(favourable, left)
    if set_aside:
        are_earlier = all(draw.position < variable.position for draw in set_aside)
        rule = "finite.urn_after" if are_earlier else "finite.urn_before"
        return [asked.final_step(rule, share, left=left, favourable=favourable)]
    are_items_values = set(urn.weights) == {1} and urn.size == len(fits)
    if are_items_values and not variable.position and favourable > 0:
        return [equally_likely_step(asked, variable, [value for value in urn.values if fits[value]], left)]
    steps: Steps = [asked.final_step("finite.urn_any_draw" if variable.position else "finite.urn", share, left=left)]
    return _in_case(asked.problem, steps) if variable.parents and asked.problem.has_evidence else steps
