"""Ordinary variables in place of the terms of sequences: some chosen terms, or all of them at a numeric length."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symprob.errors import Undefined, Unsolved
from symprob.exact.logic import all_of, compare, substituted
from symprob.families.by_formula import ByFormula
from symprob.families.copies import Copies
from symprob.families.listed_laws import Draw, Switch
from symprob.model.problem import Claim, Problem
from symprob.model.sequence_terms import Aggregate, SequenceTerm, copies_of, outermost, places_in, sequences_in
from symprob.model.variables import Variable, ancestry, draw, new_copies, variables_in
from symprob.thresholds.model import LONGEST_WRITTEN_OUT


def as_variables(terms: Iterable[sp.Expr], *, typical: bool = False) -> tuple[dict[sp.Basic, sp.Basic], sp.Basic]:
    """A variable for each term, taking indices that look different to be so, and the condition that they then obey.

    A `typical` term stands for any. If it is alone and has the user's own law, it has no index, as in ∫ x f(x) dx.
    """
    indices: dict[Variable, list[sp.Expr]] = {}
    for term in sorted(terms, key=sp.default_sort_key):
        own = indices.setdefault(term.sequence.siblings[0], [])
        own += [] if term.index in own else [term.index]
    variables: dict[sp.Basic, sp.Basic] = {}
    different: list[sp.Basic] = []
    for sequence, places in indices.items():
        copies = sequence.law
        if not isinstance(copies, Copies):
            raise Unsolved("sequences.no_method")
        names = [[(part.stem, int(i) if i.is_Integer else i) for part in sequence.siblings] for i in places]
        if typical and not places[1:] and isinstance(copies.law, ByFormula):
            names = [[(part.stem, None) for part in sequence.siblings]]
        urn = None if copies.replacement else _urn(copies)
        if urn is not None:
            draws: list[tuple[Variable, ...]] = [
                (variable,) for variable in draw(urn.drawn(len(places)), [name for (name,) in names])
            ]
        else:
            draws = [draw(copies.law, row) for row in names]
        if urn is None and not copies.replacement:
            different += [compare(first, "!=", second) for (first,), (second,) in combinations(draws, 2)]
        for index, components in zip(places, draws, strict=True):
            variables |= {
                SequenceTerm(part, index): new for part, new in zip(sequence.siblings, components, strict=True)
            }
    return variables, all_of(different)


def _urn(copies: Copies) -> Draw | None:
    """The urn that is drawn from, if its items can be listed."""
    if isinstance(copies.law, Draw):
        return copies.law
    low, high = copies.law.bounds()
    listed = low.is_Integer and high.is_Integer and high - low < LONGEST_WRITTEN_OUT
    return Draw(range(low, high + 1)) if listed else None


def can_be_written_out(problem: Problem, parts: Sequence[sp.Basic]) -> bool:
    """Whether every aggregate runs over few enough numeric indices, and every other term has one."""
    ends = places_in(sp.Tuple(problem.condition, *parts, *law_parameters(problem, parts)))
    return all(end.is_Integer and end <= LONGEST_WRITTEN_OUT for end in ends)


def written_out(problem: Problem, parts: Sequence[sp.Basic]) -> tuple[Problem, tuple[sp.Basic, ...]]:
    """The problem and its parts with no sequence left in them, which needs `can_be_written_out`."""
    facts = [fact.relation for fact in problem.facts]
    stated = sp.Tuple(problem.condition, *parts, *facts, *law_parameters(problem, parts))
    listed = {node: term_by_term(node) for node in outermost(stated)}
    variables, different = as_variables(sp.Tuple(*listed.values()).atoms(SequenceTerm))
    simpler, asked = with_values_for_terms(problem, parts, {n: substituted(t, variables) for n, t in listed.items()})
    if sp.Tuple(simpler.condition, *asked).has(sp.nan, sp.zoo):
        raise Undefined("inference.no_value")
    return simpler.given(different), asked


def with_all_terms(claim: Claim) -> Claim:
    """The claim with the terms of each sequence in the place of that sequence among its points."""
    sequences = sequences_in(*claim.points, *claim.targets)
    lengths = [copies_of(sequence).length for sequence in sequences]
    if not all(length.is_Integer and length <= LONGEST_WRITTEN_OUT for length in lengths):
        raise Unsolved("sequences.no_method")
    terms = [SequenceTerm(x, k + 1) for x, length in zip(sequences, lengths, strict=True) for k in range(length)]
    problem, parts = written_out(claim.problem, (*claim.targets, *terms))
    others, count = [point for point in claim.points if point not in sequences], len(claim.targets)
    return replace(claim, problem=problem, targets=parts[:count], points=(*others, *parts[count:]))


def with_values_for_terms(
    problem: Problem, parts: Sequence[sp.Basic], values: dict[sp.Basic, sp.Basic]
) -> tuple[Problem, tuple[sp.Basic, ...]]:
    """The problem and its parts with these values for terms and aggregates, in the laws of other variables too."""
    values = dict(values)
    for variable in problem.variables(*parts):
        if variable not in values and sequences_in(*ancestry(variable.parents)):
            if isinstance(variable.law, Copies | Switch):
                raise Unsolved("sequences.no_method")
            law = variable.law.with_parameters(tuple(substituted(p, values) for p in variable.law.parameters))
            values |= new_copies(variable.siblings, law)
    condition, *asked = (substituted(part, values) for part in (problem.condition, *parts))
    names = {substituted(expression, values): name for expression, name in problem.names.items()}
    shown = {expression: name for expression, name in names.items() if variables_in(expression)}
    stated_facts = tuple(fact.substituted(values) for fact in problem.facts)
    return replace(problem, condition=condition, facts=stated_facts, names=shown), tuple(asked)


def law_parameters(problem: Problem, parts: Sequence[sp.Basic]) -> list[sp.Basic]:
    """The parameters of the laws, in which terms may stand too."""
    return [parameter for variable in problem.variables(*parts) for parameter in variable.law.parameters]


def term_by_term(node: sp.Expr) -> sp.Expr:
    """A term as it is, and an aggregate as a function of its terms."""
    if not isinstance(node, Aggregate):
        return node
    if not all(end.is_Integer for end in node.args[2:]):
        raise Unsolved("sequences.no_method")
    bodies = (node.at(index) for index in range(node.low, node.high + 1))
    return node.of_values(
        [substituted(body, {inner: term_by_term(inner) for inner in outermost(body)}) for body in bodies]
    )
