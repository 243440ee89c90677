"""Simplifying what is given: independent evidence is dropped, and an observed value is put into the laws."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, relation
from symprob.derivation.steps import Role, Step, step
from symprob.errors import ImpossibleEvidence, Undefined, Unsolved
from symprob.exact.logic import all_of, compare, conjuncts, is_condition
from symprob.families.copies import Copies
from symprob.families.distribution import Family
from symprob.inference.rules.model_structure import independent_groups, underlying_draws
from symprob.inference.rules.reductions import Reduction, fixed_steps
from symprob.model.law_questions import DensityOf, ProbabilityOf
from symprob.model.observed_values import given_equations
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, ancestry, are_discrete, variables_in


def is_continuous_equation(part: sp.Basic) -> bool:
    """Whether a condition is an equation in a continuous variable, which may well have probability zero."""
    return isinstance(part, sp.Eq) and not are_discrete(variables_in(part))


def _can_condition_on(problem: Problem, condition: sp.Basic) -> bool:
    """True if one can condition on the event, false if that is not known; raises if it is impossible."""
    before = problem.unconditioned
    equations = [part for part in conjuncts(condition) if is_continuous_equation(part)]
    try:
        if equations == [condition]:
            left, right = (condition.lhs - condition.rhs, sp.S.Zero) if variables_in(condition.rhs) else condition.args
            return bool(before.solve(DensityOf(left, at=(right,))).value != 0)
        chance = before.solve(ProbabilityOf(condition)).value
    except (Unsolved, Undefined):
        return False
    if chance == 0 and not any(map(is_continuous_equation, condition.atoms(sp.Eq))):
        raise ImpossibleEvidence(problem.show(condition))
    return bool(chance != 0)


def make_given_value_integer(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A symbol becomes an integer, if an integer quantity is given to equal it."""
    for _, quantity, value in given_equations(problem.condition):
        if quantity.is_integer and value.is_Symbol and not value.is_integer:
            whole = problem.ranges.typed(value, integer=True)
            return Reduction(*problem.substituted({value: whole}, *targets), back={whole: value})
    return None


def drop_independent_evidence(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Evidence is dropped if it is possible and shares no draw with the question. Needs no sample."""
    if problem.condition is sp.true or problem.samples:
        return None
    (_, *kept), *others = independent_groups([sp.Tuple(*targets), *conjuncts(problem.condition)])
    dropped = [event for event in map(all_of, others) if variables_in(event) and _can_condition_on(problem, event)]
    if not dropped:
        return None
    left = [event for event in map(all_of, others) if event not in dropped]
    simpler = replace(problem, condition=all_of([*kept, *left]))
    return Reduction(simpler, targets, lambda: [step("rules.irrelevant", evidence=problem.show(all_of(dropped)))])


def is_given_parameter(problem: Problem, question: Question[Any]) -> bool:
    """Whether a symbol is given as the value of a variable that is a parameter of the families asked about."""
    equations = ((x, value) for _, x, value in given_equations(problem.condition))
    return any(value.is_Symbol and is_plain_parameter(x, question.targets) for x, value in equations)


def is_plain_parameter(given: sp.Basic, targets: Sequence[sp.Basic]) -> bool:
    """Whether it is a count, and itself a parameter or the length of every other variable in the targets."""
    laws = [variable.law for variable in variables_in(*targets) if variable != given]
    are_children = all(isinstance(law, Family | Copies) and given in law.parameters for law in laws)
    is_count = isinstance(given, Variable) and given.is_integer
    return bool(is_count and laws) and are_children and not any(map(is_condition, targets))


def _shapes(parent: Variable, child: Variable, value: sp.Expr) -> bool:
    """Whether the child's law depends on the parent, other than by a length that is now a number."""
    if isinstance(child.law, Copies) and value.is_Integer:
        return parent in ancestry(variables_in(*child.law.law.parameters))
    return parent in child.parents


def substitute_observed_value(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """Given X = x, x stands in for X, if nothing else depends on X's own parents and there is no sample."""
    for part, variable, value in given_equations(problem.condition):
        if problem.samples or not isinstance(variable, Variable) or len(variable.siblings) > 1:
            continue
        if variable.is_integer and not value.is_integer:
            continue
        rest = replace(problem, condition=all_of(other for other in conjuncts(problem.condition) if other != part))
        fixed, asked = rest.substituted({variable: value}, *targets)
        left = underlying_draws(fixed.condition, *asked)
        unused = variable not in ancestry(variables_in(rest.condition, *targets))
        if unused or left & underlying_draws(variable) or not _can_condition_on(problem, part):
            continue
        settled = [other for other in conjuncts(fixed.condition) if not variables_in(other)]
        support = [] if variable.parents or variable.labels else [variable.law.support(value)]
        # The question is defined only at values that leave each child a law.
        valid = [v.law.requirement() for v in fixed.variables(*asked) if not v.parents]
        fixed = fixed.assuming(*(c for c in (*settled, *support, *valid) if c.free_symbols))
        if sp.false in (*settled, *valid) or fixed.ranges.empty:
            raise ImpossibleEvidence(problem.show(problem.condition))
        event = problem.show(compare(variable, "==", value))
        condition = all_of(other for other in conjuncts(fixed.condition) if other not in settled)
        others = [other for other in problem.variables(*targets) if other != variable]
        is_independent = others and not variable.parents and not any(_shapes(variable, x, value) for x in others)
        supposed = (*problem.supposed, *([] if is_independent else [event]))
        # With nothing after the bar, a name for X + Y must not be given to x + Y.
        names = problem.names if is_independent else fixed.names
        fixed = replace(fixed, condition=condition, supposed=supposed, names=names)
        rule = "rules.observed_independent" if is_independent else "rules.observed"
        said = step(rule, variable=variable, value=value, role=Role.WORKING if is_independent else Role.SUBSTITUTION)
        return Reduction(fixed, asked, fixed_steps(_with_law_of_child(said, others, asked, event)))
    return None


def _with_law_of_child(said: Step, others: list[Variable], asked: Sequence[sp.Basic], event: Formula) -> Step:
    """The step with the named law that the value leaves to a continuous variable, if that is all that is asked."""
    match others, variables_in(*asked):
        case [before], [child] if before.parents and isinstance(child.law, Family) and not child.law.discrete:
            lines, words = (relation(child, "~", child.law),), {**said.words, "case": event}
            return replace(said, rule="rules.given_case", lines=lines, words=words)
    return said
