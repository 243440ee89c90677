"""Numbers that have a sample's summary. An answer that the summary decides must be right for them too."""

from dataclasses import replace

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.logic import conjuncts, strictly
from symprob.model.data.samples import Sample
from symprob.model.data.summaries import Summary
from symprob.model.problem import Problem


def with_values_for_summaries(problem: Problem) -> Problem:
    """The problem with a list of values in place of each summary."""
    samples = (_with_values(data) if isinstance(data.counts, Summary) else data for data in problem.samples)
    return replace(problem, samples=tuple(samples))


def _with_values(sample: Sample) -> Sample:
    assert isinstance(sample.counts, Summary)
    summary, law = sample.counts, sample.variable.law
    if sp.Tuple(*summary.parts.values()).free_symbols:
        raise Unsolved("checking.no_method")
    counts = _whole_values(summary) if law.discrete else _real_values(summary)
    limits = (part for value, _ in counts for part in conjuncts(law.support(value)))
    if any(count < 0 for _, count in counts) or sp.false in map(strictly, limits):
        raise Unsolved("checking.no_method")
    return replace(sample, counts=tuple((value, count) for value, count in counts if count))


def _whole_values(summary: Summary) -> list[tuple[sp.Expr, sp.Expr]]:
    """The two integers around the mean."""
    if summary.total is None or not summary.total.is_Integer or set(summary.parts) != {"size", "total"}:
        raise Unsolved("checking.no_method")
    low, higher = divmod(summary.total, summary.size)
    return [(low, summary.size - higher), (low + 1, higher)]


def _real_values(summary: Summary) -> list[tuple[sp.Expr, sp.Expr]]:
    """The extremes and a value between them or, given the mean, one high value and many a little below the mean."""
    size, ends = summary.size, [end for end in (summary.least, summary.greatest) if end is not None]
    if ends and set(summary.parts) <= {"size", "least", "greatest"}:
        return [*((end, sp.S.One) for end in ends), (sp.Add(*ends) / len(ends), size - len(ends))]
    if ends or size == 1 or (summary.total is None and None not in (summary.squares, summary.spread)):
        raise Unsolved("checking.no_method")
    if summary.total is None and summary.squares is not None:
        return [(sp.sqrt(summary.squares / size), size)]
    mean = sp.S.One if summary.total is None else summary.total / size
    drop = (mean or 1) / (10 * size) if summary.spread is None else sp.sqrt(summary.spread / (size * (size - 1)))
    return [(mean - drop, size - 1), (mean + (size - 1) * drop, sp.S.One)]
