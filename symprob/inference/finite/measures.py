"""Probabilities and tables given a problem's evidence, without their working."""

from collections.abc import Sequence

import sympy as sp

from symprob.derivation.formula import listed, relation
from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import negation
from symprob.inference.finite.engine.tally import Key, Tally, tally, windows
from symprob.inference.finite.engine.values import PLAIN, Judge, Value, symbolic
from symprob.inference.finite.engine.weights import Weight, neat
from symprob.inference.finite.tails import span_chance, span_of
from symprob.model.problem import Problem

Chances = dict[tuple[sp.Basic, ...], sp.Expr]


def has_evidence(problem: Problem) -> bool:
    return problem.condition is not sp.true or bool(problem.samples)


def conditional(
    problem: Problem, quantities: Sequence[sp.Basic] = (), effort: float = 1, *, best: bool = False
) -> Tally:
    """The tally, if the evidence is possible."""
    found = tally(problem, quantities, best=best, effort=effort)
    if not found.weights:
        data = [relation(sample.variable, "=", sample.written) for sample in problem.samples]
        stated = [problem.show(problem.condition)] * (problem.condition is not sp.true)
        raise Undefined("inference.impossible", condition=listed([*problem.supposed, *stated, *data]))
    return found


def _width(event: sp.Basic) -> sp.Expr:
    """How many values of a long family the event leaves to be added up."""
    for variable, (low, high) in windows(event).items():
        least, greatest = variable.law.bounds()
        if least.is_Integer and greatest.is_Integer:
            return min(high, int(greatest)) - max(low, int(least))
    return sp.oo


def narrower_opposite(event: sp.Basic) -> bool:
    """Whether the event is the longer tail of a long family."""
    return bool(event.is_Relational and windows(negation(event)) and _width(negation(event)) < _width(event))


def _evidence(problem: Problem, effort: float) -> sp.Expr:
    span = None if problem.samples else span_of(problem.condition)
    if span and 2 * len(span[1]) > span[0].n:
        law, values = span
        return 1 - span_chance(law, range(values.start)) - span_chance(law, range(values.stop, law.n + 1))
    return span_chance(*span) if span else tally(problem, effort=effort).evidence


def chance(problem: Problem, event: sp.Basic, effort: float = 1) -> sp.Expr:
    """The probability of the event."""
    if narrower_opposite(event):
        return neat(1 - chance(problem, negation(event), effort))
    if not has_evidence(problem):
        return _evidence(problem.given(event), effort)
    whole = _evidence(problem, effort) or conditional(problem, (), effort).evidence
    quotient = _evidence(problem.given(event), effort) / whole
    return min(neat(quotient), quotient, key=sp.count_ops) if quotient.free_symbols else neat(quotient)


def _position(value: Value, labels: dict[str, int]) -> tuple[int, Value]:
    return (1, labels.get(value, 0)) if isinstance(value, str) else (0, value)


def ordered(problem: Problem, quantities: Sequence[sp.Basic], effort: float = 1, *, best: bool = False) -> Tally:
    """The tally with equal values merged, numbers in increasing order, and labels in the order of their laws."""
    found = conditional(problem, quantities, effort, best=best)
    columns = [dict.fromkeys(column) for column in zip(*found.weights, strict=True)]
    names = [label for column in columns for label in column if isinstance(label, str)]
    laws = {id(v.law): v.law for v in problem.variables(*quantities) if v.labels}.values() if names else ()
    declared = (getattr(part, "name", "") for law in laws for part in sp.preorder_traversal(sp.Tuple(*law.parameters)))
    labels = {name: place for place, name in enumerate(dict.fromkeys((*declared, *names)))}
    judge, spellings, places = Judge(problem.ranges), [], []
    for column in columns:
        plain = PLAIN.issuperset(map(type, column))
        spellings.append({value: value for value in column} if plain else judge.representatives(column))
        rising = sorted(column, key=lambda value: _position(value, labels)) if plain else spellings[-1]
        places.append({value: place for place, value in enumerate(rising)})
    merged: dict[Key, Weight] = {}
    for key, weight in found.weights.items():
        spelt = tuple(map(dict.__getitem__, spellings, key))
        merged[spelt] = merged[spelt] + weight if spelt in merged else weight
    keys = sorted(merged, key=lambda key: tuple(map(dict.__getitem__, places, key)))
    return Tally({key: merged[key] for key in keys}, found.denominator, found.ring)


def chances(problem: Problem, quantities: Sequence[sp.Basic], effort: float = 1, most: int | None = None) -> Chances:
    """The joint table, in order and without zeros; `Unsolved` if it has more than `most` rows."""
    found = ordered(problem, quantities, effort)
    if most is not None and len(found.weights) > most:
        raise Unsolved("finite.many_cases", count=len(found.weights), limit=most)
    return {tuple(map(symbolic, key)): found.chance(weight) for key, weight in found.weights.items()}
