"""A claim about known constants and terms that differ, as one about a few ordinary variables and plain numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import sympy as sp

from symprob.checking.instances.trial_points import substitute_by_name
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, compare, substituted
from symprob.families.differing_terms import KnownTerms, UnlikeTerms, law_of_term
from symprob.model.problem import Claim
from symprob.model.sequence_terms import SequenceTerm, outermost, sequences_in
from symprob.model.variables import Variable, draw
from symprob.model.written_out import term_by_term

Terms = Mapping[tuple[str, int], sp.Basic]
"""What stands for each term, by its stem and its index."""

# Positive and uneven, so that they are valid as exposures or sizes and no two sums of them agree by chance.
_CONSTANTS = ((2, 5, 1, 3), (3, 1, 4, 7), (1, 2, 6, 4))
_RESPONSES = (1, 4, 1, 2)
_LENGTH = sp.Integer(len(_RESPONSES))
# Where whole numbers are out of range, tenths of them may not be.
_UNITS = (sp.S.One, sp.Rational(1, 10))


def has_unlike_terms(claim: Claim) -> bool:
    return any(isinstance(v.law, UnlikeTerms) for v in claim.problem.variables(*claim.targets, *claim.points))


def at_trial_length(claim: Claim, value: sp.Basic) -> tuple[Claim, sp.Basic]:
    """The claim and its value for four terms. A sequence among the points is one that an estimator observes."""
    sequences = sequences_in(*claim.problem.variables(*claim.targets, *claim.points))
    length = SequenceTerm(sequences[0], 1).copies.length
    known = [x for x in sequences if isinstance(x.law, KnownTerms)]
    observed = [point for point in claim.points if point in sequences]
    for known_unit, observed_unit in product(_UNITS, repeat=2) if length.is_Symbol else ():
        constants = _numbered(known, _CONSTANTS, known_unit)
        variables = _ordinary_variables([x for x in sequences if x not in known], length, constants)
        data = _numbered(observed, [_RESPONSES], observed_unit)
        possible = (variables[place].law.support(number) for place, number in data.items())
        ranges = claim.problem.ranges.at({length: _LENGTH})
        ranges = ranges.assuming(*(variable.law.requirement() for variable in variables.values()))
        if ranges.assuming(*possible).empty:
            continue
        condition = all_of(compare(variables[place], "==", number) for place, number in data.items())
        targets, points = (
            tuple(_concrete(part, length, {**constants, **variables}) for part in parts if part not in observed)
            for parts in (claim.targets, claim.points)
        )
        symbols = {own: typed for own, typed in claim.symbols.items() if own != length}
        problem = replace(claim.problem, condition=condition, ranges=ranges)
        return Claim(claim.kind, targets, points, problem, symbols), _concrete(value, length, {**constants, **data})
    raise Unsolved("checking.no_points")


def _numbered(sequences: Sequence[Variable], rows: Sequence[Sequence[int]], unit: sp.Expr) -> Terms:
    return {
        (x.stem, k): unit * number for x, row in zip(sequences, rows, strict=False) for k, number in enumerate(row, 1)
    }


def _ordinary_variables(
    sequences: Sequence[Variable], length: sp.Symbol, constants: Terms
) -> dict[tuple[str, int], Variable]:
    variables = {}
    for sequence, index in product(sequences, range(1, _LENGTH + 1)):
        law = law_of_term(sequence.law, sp.Integer(index))
        law = law.with_parameters(tuple(_concrete(parameter, length, constants) for parameter in law.parameters))
        variables[sequence.stem, index] = draw(law, [(sequence.stem, index)])[0]
    return variables


def _concrete(expression: sp.Basic, length: sp.Symbol, terms: Terms) -> sp.Basic:
    """The expression at the trial length, term by term. Sequences and symbols are matched by name."""
    fixed = substitute_by_name(expression, {length: _LENGTH})
    listed = substituted(fixed, {node: term_by_term(node) for node in outermost(fixed)})
    places = {term: (term.sequence.stem, term.index) for term in listed.atoms(SequenceTerm)}
    if not all(place in terms for place in places.values()):
        raise Unsolved("checking.no_points")
    return substituted(listed, {term: terms[place] for term, place in places.items()})
