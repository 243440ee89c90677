"""Independent terms with infinitely many values, of which a question needs only the interval that each falls in."""

from collections.abc import Iterator
from itertools import pairwise, permutations
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Value, phrase
from symprob.derivation.steps import Derived, Step, grid, step
from symprob.errors import Unsolved
from symprob.exact.constants import ascending
from symprob.exact.logic import Choice, all_of, compare, is_indicator
from symprob.families.copies import Copies
from symprob.families.listed_laws import Table
from symprob.inference.rules.reductions import Reduction
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.problem import Problem
from symprob.model.process_terms import FirstIndex
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms
from symprob.model.variables import Variable, draw, has_finite_support


class _NotByIntervals(Exception):
    """A term is used in some other way than against a number or linearly."""


def _scan(node: sp.Basic, sequence: Variable, ends: set[sp.Expr]) -> bool:
    """Whether the expression is linear in the terms' values, rather than free of them. Adds the numbers compared."""
    if not node.has(sequence):
        return False
    for side, bound in permutations(node.args) if isinstance(node, Relational) else ():
        term = side.args[0] if isinstance(side, sp.Abs) else side
        if bound.is_number and getattr(term, "sequence", None) == sequence:
            ends |= {bound} if term is side else {bound, -bound}
            node = sp.Tuple(term.index)
    own = isinstance(node, SequenceTerm) and node.sequence == sequence
    linear = [_scan(part, sequence, ends) for part in (node.args[1:] if own else node.args)]
    if not any(linear):
        return own
    is_sum = node.is_Add or (isinstance(node, SumOfTerms) and not any(linear[1:]))
    if is_sum or (node.is_Mul and sum(linear) == 1) or (isinstance(node, Choice) and not linear[0]):
        return True
    raise _NotByIntervals


def replace_by_intervals(problem: Problem, parts: tuple[sp.Basic, ...]) -> Reduction | None:
    """Each term becomes its mean within its interval, which lies in that interval and leaves a linear mean as it is."""
    variables = problem.variables(*parts)
    wide = (x for x in variables if isinstance(x.law, Copies) and not has_finite_support(x.law.law))
    sequence = next((x for x in wide if not x.parents and x.law.dimension == 1), None)
    if sequence is None or problem.has_evidence or not parts[0].has(FirstIndex, sp.oo):
        return None
    assert isinstance(sequence.law, Copies)
    ends: set[sp.Expr] = set()
    try:
        uses_values = _scan(parts[0], sequence, ends)
    except _NotByIntervals:
        return None
    if any(sequence in variable.parents for variable in variables):
        return None
    if uses_values and not all(_has_finite_length(problem, node) for node in parts[0].atoms(SumOfTerms)):
        return None
    (term,) = draw(sequence.law.law, [(sequence.stem, None)])
    rows = []
    for event, inside in _intervals(term, ascending(ends)):
        if (chance := problem.solve(ProbabilityOf(event))).value != 0:
            mean = problem.given(event).solve(MeanOf(term)) if uses_values else Derived(inside)
            rows.append((event, chance, mean))
    values = sp.Tuple(*(found.value for _, chance, mean in rows for found in (chance, mean)))
    if values.has(sp.oo, -sp.oo, sp.Piecewise) or not all(mean.value.is_number for *_, mean in rows):
        raise Unsolved("chains.no_method")
    law = Copies(Table.of_rows({(mean.value,): chance.value for _, chance, mean in rows}), sequence.law.length)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from (part for _, chance, mean in rows for part in (chance, mean))
        header = [phrase("chains.interval"), phrase("chains.probability"), phrase("chains.interval_mean")]
        table = [[Value(event), chance.value, mean.value] for event, chance, mean in rows]
        width = 3 if uses_values else 2
        key = "chains.interval_means" if uses_values else "chains.intervals"
        yield step(key, grid(header[:width], (row[:width] for row in table)), term=term)

    return Reduction(*problem.substituted({}, *parts, laws={sequence: law}), working)


def _has_finite_length(problem: Problem, node: SumOfTerms) -> bool:
    """Whether a sum of values has a length of finite mean, without which Wald's identity may fail."""
    if is_indicator(node.body):
        return True
    length = problem.solve(MeanOf(node.high)).value if node.high.has(FirstIndex) else node.high
    return not length.has(sp.oo)


def _intervals(term: Variable, ends: list[sp.Expr]) -> Iterator[tuple[sp.Basic, sp.Expr]]:
    """The events that the term lies between successive ends or at one, each with a number that does so."""
    for low, high in pairwise([-sp.oo, *ends, sp.oo]):
        inside = (high - 1 if ends else sp.S.Zero) if low is -sp.oo else low + 1 if high is sp.oo else (low + high) / 2
        yield all_of([compare(low, "<", term), compare(term, "<", high)]), inside
        if high is not sp.oo:
            yield compare(term, "==", high), high
