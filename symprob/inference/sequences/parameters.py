"""Conditioning on a sequence's random length and parameters, and on the other variables: the tower property."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import applied, listed, relation, show
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, substituted
from symprob.families.copies import Copies
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import EventQuestion, ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem, support_interior
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, outermost, sequences_in
from symprob.model.variables import Variable, ancestry, has_finite_support, variables_in


def _other_variables(problem: Problem, question: Question[Any]) -> list[Variable] | None:
    """The variables that are not sequences. None if there are none, or they or the evidence depend on a sequence."""
    variables = problem.variables(*question.targets)
    others = [variable for variable in variables if not isinstance(variable.law, Copies)]
    behind = ancestry([*others, *variables_in(problem.condition), *(sample.variable for sample in problem.samples)])
    usable = others and not sequences_in(*behind) and not any(variable.labels for variable in others)
    return others if usable and sequences_in(*question.targets) else None


def _given_others(problem: Problem, question: Question[sp.Expr], others: list[Variable]) -> Derived[sp.Expr]:
    """The answer as a function of the other variables."""
    letters: dict[sp.Basic, sp.Basic] = {}
    for variable in others:
        name = unused_letter(problem, (*question.parts, *letters.values()), variable.stem.lower() + "kmcr")
        letters[variable] = sp.Dummy(name, integer=True) if variable.is_integer else sp.Dummy(name, real=True)
    supports = [substituted(support_interior(variable), letters) for variable in others]
    equations = tuple(relation(variable, "=", letter) for variable, letter in letters.items())
    before = replace(problem.unconditioned, supposed=(*problem.supposed, *equations))
    fixed, parts = before.substituted(letters, *question.parts)
    valid = (variable.law.requirement() for variable in fixed.variables(*parts))
    fixed = fixed.assuming(*supports, *valid)
    found = fixed.solve(question.with_parts(parts))
    value = found.value.replace(sp.Piecewise, _as_choice)
    back = {letter: variable for variable, letter in letters.items()}
    return Derived(substituted(value, back), lambda: [step("sequences.condition", variables=listed(equations)), found])


def _as_choice(*pieces: Any) -> sp.Expr:
    (value, condition), *rest = pieces
    return value if condition is sp.true else Choice(condition, value, _as_choice(*rest) if rest else sp.nan)


def average_over_parameters(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """A probability or a mean as the mean of its value given the other variables."""
    if (others := _other_variables(problem, question)) is None:
        return None
    inner = ProbabilityOf(question.event) if isinstance(question, EventQuestion) else question
    given = _given_others(problem, inner, others)
    if given.value.has(sp.nan, sp.oo, -sp.oo, sp.zoo):
        raise Unsolved("sequences.infinite_moment")
    if isinstance(question, MeanOf) and not _has_absolute_mean(problem, question, others):
        raise Unsolved("sequences.infinite_moment")
    mean = problem.solve(MeanOf(given.value))

    def working() -> Iterator[Step | Derived[Any]]:
        conditional = inner.written([problem.show(inner.targets[0])], [], listed(others))
        links = problem.head("E", conditional), problem.head("E", given.value), mean.value
        yield from (given, mean, step("rules.total_expectation", chain(question.head(problem), *links)))

    return Derived(mean.value, working)


def _has_absolute_mean(problem: Problem, question: MeanOf, others: list[Variable]) -> bool:
    """Whether the tower property is safe: the other variables are finite, or the quantity's square has a mean.

    A conditional mean of 0 can hide positive and negative parts that both have infinite means.
    """
    (quantity,) = question.targets
    if all(has_finite_support(variable.law) for variable in others):
        return True
    square = _given_others(problem, MeanOf(quantity**2), others)
    return not square.value.has(sp.nan, sp.oo) and not problem.solve(MeanOf(square.value)).value.has(sp.oo, sp.nan)


def variance_over_parameters(problem: Problem, quantity: sp.Expr) -> Derived[sp.Expr] | None:
    """Var(T) = E(Var(T | N)) + Var(E(T | N)), where N stands for the other variables."""
    if (others := _other_variables(problem, VarianceOf(quantity))) is None:
        return None
    mean, variance = (_given_others(problem, kind(quantity), others) for kind in (MeanOf, VarianceOf))
    within, between = problem.solve(MeanOf(variance.value)), problem.solve(VarianceOf(mean.value))
    if sp.Tuple(mean.value, variance.value, within.value, between.value).has(sp.nan, sp.oo, -sp.oo, sp.zoo):
        raise Unsolved("sequences.infinite_moment")
    value = sp.factor(within.value + between.value)

    def working() -> Iterator[Step | Derived[Any]]:
        head = problem.head("Var", quantity)
        inner = [applied(name, problem.show(quantity), given=listed(others)) for name in ("Var", "E")]
        formula = problem.head("E", inner[0]) + problem.head("Var", inner[1])
        known = problem.head("E", variance.value) + problem.head("Var", mean.value)
        yield from (mean, variance, step("rules.total_variance", chain(head, formula, known)), within, between)
        yield step("rules.two_parts", chain(head, show(within.value) + between.value, value))

    return Derived(value, working)


def is_called_for(problem: Problem, question: Question[Any]) -> bool:
    """Whether a sequence has a random length or parameter, or a random index."""
    nodes = outermost(sp.Tuple(*question.targets))
    indices = (node.args[1:] if isinstance(node, SequenceTerm) else node.args[2:] for node in nodes)
    return any(sequence.parents for sequence in sequences_in(*question.targets)) or any(
        variables_in(*i) for i in indices
    )
