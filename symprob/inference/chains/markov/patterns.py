"""Runs and other patterns in a given number of independent terms, which a chain can look for."""

from typing import Any

import sympy as sp

from symprob.families.copies import Copies
from symprob.inference.chains.states.tracks import with_windows_listed
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import SequenceTerm, SumOfTerms, outermost
from symprob.model.variables import has_finite_support
from symprob.thresholds.chains import LONGEST_PATTERN_WRITTEN_OUT


def counts_a_pattern(problem: Problem, question: Question[Any]) -> bool:
    """Whether the question adds up something that neighbouring terms make, each with finitely many values."""
    laws = [variable.law for variable in problem.variables(*question.targets)]
    if problem.samples or not all(isinstance(law, Copies) and has_finite_support(law.law) for law in laws):
        return False
    sums = (node for node in outermost(sp.Tuple(problem.condition, *question.targets)) if isinstance(node, SumOfTerms))
    long_sums = (node for node in sums if not node.size.is_Integer or node.size > LONGEST_PATTERN_WRITTEN_OUT)
    return any(map(_has_neighbours, long_sums))


def _has_neighbours(node: SumOfTerms) -> bool:
    parts = outermost(with_windows_listed(node.body))
    offsets = {part.index - node.index if isinstance(part, SequenceTerm) else sp.nan for part in parts}
    return len(offsets) > 1 and all(offset.is_Integer for offset in offsets)
