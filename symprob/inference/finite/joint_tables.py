"""Probabilities and tables given a problem's evidence, without their working."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.errors import ImpossibleEvidence, Unsolved
from symprob.exact.logic import negation
from symprob.inference.finite.binomial_tails import binomial_span, span_probability
from symprob.inference.finite.engine.joint_weights import JointWeights, NativeValues, joint_weights, variable_windows
from symprob.inference.finite.engine.native_values import PLAIN, ValueComparer, to_sympy
from symprob.inference.finite.engine.weights import Weight, lowest_terms
from symprob.model.law_questions import JointTable
from symprob.model.problem import Problem


def conditional_weights(
    problem: Problem, quantities: Sequence[sp.Basic] = (), effort: float = 1, *, best: bool = False
) -> JointWeights:
    """The joint weights given the evidence; `Undefined` if the evidence has probability 0."""
    found = joint_weights(problem, quantities, best=best, effort=effort)
    if not found.weights:
        data = [relation(sample.variable, "=", sample.written) for sample in problem.samples]
        stated = [] if problem.condition is sp.true else [problem.show(problem.condition)]
        raise ImpossibleEvidence(listed([*problem.supposed, *stated, *data]))
    return found


def _number_of_terms(event: sp.Basic) -> sp.Expr:
    """How many values of a long family the event leaves to be added up."""
    for variable, (low, high) in variable_windows(event).items():
        least, greatest = variable.law.bounds()
        if least.is_Integer and greatest.is_Integer:
            return min(high, int(greatest)) - max(low, int(least))
    return sp.oo


def has_shorter_complement(event: sp.Basic) -> bool:
    """Whether the event is the longer tail of a long family, so that its opposite has fewer terms to add."""
    return bool(
        event.is_Relational
        and variable_windows(negation(event))
        and _number_of_terms(negation(event)) < _number_of_terms(event)
    )


def _probability_of_evidence(problem: Problem, effort: float) -> sp.Expr:
    if problem.samples or (span := binomial_span(problem.condition)) is None:
        return joint_weights(problem, effort=effort).evidence
    law, values = span
    if 2 * len(values) > law.n:
        return 1 - span_probability(law, range(values.start)) - span_probability(law, range(values.stop, law.n + 1))
    return span_probability(law, values)


def event_probability(problem: Problem, event: sp.Basic, effort: float = 1) -> sp.Expr:
    """The probability of the event, given the evidence."""
    if has_shorter_complement(event):
        return lowest_terms(1 - event_probability(problem, negation(event), effort))
    if not problem.has_evidence:
        return _probability_of_evidence(problem.given(event), effort)
    whole = _probability_of_evidence(problem, effort) or conditional_weights(problem, (), effort).evidence
    quotient = _probability_of_evidence(problem.given(event), effort) / whole
    return min(lowest_terms(quotient), quotient, key=sp.count_ops) if quotient.free_symbols else lowest_terms(quotient)


def _label_places(problem: Problem, quantities: Sequence[sp.Basic], labels: list[str]) -> dict[str, int]:
    """The place of each label, in the order in which the laws declare them."""
    laws = {id(v.law): v.law for v in problem.variables(*quantities) if v.labels}.values() if labels else ()
    declared = (getattr(part, "name", "") for law in laws for part in sp.preorder_traversal(sp.Tuple(*law.parameters)))
    return {name: place for place, name in enumerate(dict.fromkeys((*declared, *labels)))}


def sorted_weights(
    problem: Problem, quantities: Sequence[sp.Basic], effort: float = 1, *, best: bool = False
) -> JointWeights:
    """The joint weights with equal values merged: numbers in increasing order, then labels as they were declared."""
    found = conditional_weights(problem, quantities, effort, best=best)
    columns = [dict.fromkeys(column) for column in zip(*found.weights, strict=True)]
    labels = _label_places(problem, quantities, [v for column in columns for v in column if isinstance(v, str)])
    judge, spellings, places = ValueComparer(problem.ranges), [], []
    for column in columns:
        if PLAIN.issuperset(map(type, column)):
            rising = sorted(column, key=lambda value: (1, labels[value]) if isinstance(value, str) else (0, value))
            spellings.append({value: value for value in rising})
        else:
            spellings.append(judge.representatives(column))
        places.append({value: place for place, value in enumerate(spellings[-1])})
    merged: dict[NativeValues, Weight] = {}
    for key, weight in found.weights.items():
        spelt = tuple(map(dict.__getitem__, spellings, key))
        merged[spelt] = merged[spelt] + weight if spelt in merged else weight
    keys = sorted(merged, key=lambda key: tuple(map(dict.__getitem__, places, key)))
    return JointWeights({key: merged[key] for key in keys}, found.denominator, found.ring)


def joint_table(
    problem: Problem, quantities: Sequence[sp.Basic], effort: float = 1, most: int | None = None
) -> JointTable:
    """The joint table, in order and without zeros; `Unsolved` if it has more than `most` rows."""
    found = sorted_weights(problem, quantities, effort)
    if most is not None and len(found.weights) > most:
        raise Unsolved("finite.many_cases", count=len(found.weights), limit=most)
    return {tuple(map(to_sympy, key)): found.chance(weight) for key, weight in found.weights.items()}
