"""Probabilities that the model states: those of one variable whose parents are fixed, or of one draw."""

import sympy as sp

from symprob.derivation.formula import quotient
from symprob.exact.constants import is_positive
from symprob.exact.logic import conjuncts, substituted
from symprob.families.discrete import EquallyLikely
from symprob.families.distribution import Distribution
from symprob.families.tables import Determined, Draw
from symprob.inference.finite.arguments.asked import EFFORT, Asked, Steps, subjects
from symprob.inference.finite.arguments.families import by_law
from symprob.inference.finite.engine.kernels import filled, template
from symprob.inference.finite.engine.tally import tally
from symprob.inference.finite.engine.weights import neat
from symprob.inference.rules.structure import sources
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in

_MOST_COUNTED = 30


def law_given(problem: Problem, variable: Variable) -> Distribution | None:
    """The variable's law, if the evidence fixes its parameters and says nothing else about it."""
    seen = sources(problem.condition, *(parent for sample in problem.samples for parent in sample.variable.parents))
    if isinstance(variable.law, Determined) or variable.siblings[0] in seen:
        return None
    return _fixed_law(problem, variable)


def _fixed_law(problem: Problem, variable: Variable) -> Distribution | None:
    if not (parameters := template(variable.law)[1]):
        return variable.law
    laws = {filled(variable.law, key) for key in tally(problem, parameters, effort=EFFORT).weights}
    return laws.pop() if len(laws) == 1 else None


def stated_by_model(asked: Asked) -> Steps | None:
    variable, *others = variables_in(asked.event)
    if isinstance(variable.law, Draw):
        return None if others or asked.problem.samples else _from_urn(asked, variable)
    law = law_given(asked.problem, variable) if set(others) <= set(variable.siblings) else None
    many = isinstance(law, EquallyLikely) and is_positive(law.size() - _MOST_COUNTED)
    if many and isinstance(asked.event, sp.Or) and len(subjects(asked.event)) > 1:
        # Such events, as that a number is a multiple of 3 or of 5, are for the addition rule.
        return None
    return by_law(asked, variable.point, law) if law else None


def _from_urn(asked: Asked, variable: Variable) -> Steps | None:
    """Whichever draw it is, it is equally likely to be any item that the condition has not placed."""
    placed = [part for part in conjuncts(asked.problem.condition) if set(variables_in(part)) & set(variable.siblings)]
    draws = [variables_in(part) for part in placed]
    urn = _fixed_law(asked.problem, variable)
    if not isinstance(urn, Draw) or any(len(drawn) != 1 or variable in drawn for drawn in draws):
        return None
    fits = {value: substituted(asked.event, {variable: value}) is sp.true for value in urn.values}
    favourable = sp.Add(*(count for value, count in zip(urn.values, urn.weights, strict=True) if fits[value]))
    for part, (drawn,) in zip(placed, draws, strict=True):
        kinds = {fit for value, fit in fits.items() if substituted(part, {drawn: value}) is not sp.false}
        if len(kinds) > 1:
            return None
        favourable -= int(True in kinds)
    left = urn.size - len(placed)
    if left == 0 or neat(favourable / left - asked.value) != 0:
        return None
    rule = "finite.urn_after" if placed else "finite.urn_any_draw" if variable.position else "finite.urn"
    rule = "finite.urn_before" if any(drawn.position > variable.position for (drawn,) in draws) else rule
    return [asked.ending(rule, quotient(favourable, left), left=left, favourable=favourable)]
