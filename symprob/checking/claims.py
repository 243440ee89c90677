"""Each kind of question, and the test of its value against the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.checking import estimates, moments, queries, shapes
from symprob.checking.comparing import consulted
from symprob.checking.instances import at_points, symbols_of
from symprob.checking.learnt import with_ordinary_laws
from symprob.checking.oracle import Oracle
from symprob.checking.verdict import Verdict
from symprob.model.facts import Unknown, Unspecified
from symprob.model.problem import Question

Points = tuple[sp.Expr, ...]

_TESTS: dict[str, Callable[[Oracle, sp.Basic, Points], Verdict]] = {
    **{kind: partial(moments.moment, kind=kind) for kind in moments.STATISTICS},
    "entropy": moments.entropy,
    "pmf": lambda oracle, value, points: moments.table(oracle, value),
    "independent": lambda oracle, value, points: moments.independence(oracle, value),
    "pdf": shapes.density,
    "cdf": shapes.cdf,
    "distribution": lambda oracle, value, points: shapes.law(oracle, value),
    "posterior": lambda oracle, value, points: shapes.law(oracle, value),
    "quantile": lambda oracle, value, points: shapes.quantile(oracle, value, points[0]),
    "median": lambda oracle, value, points: shapes.quantile(oracle, value, sp.S.Half),
}


def _by_oracles(question: Question, value: sp.Basic) -> Verdict:
    test, question = _TESTS[question.kind], with_ordinary_laws(question)
    return consulted(question.problem, question.targets, lambda oracle: test(oracle, value, question.points))


def _arguments(question: Question) -> list[sp.Symbol]:
    """The symbols that are only the arguments of a density or a distribution function, and may take any value."""
    if question.kind not in ("pdf", "cdf"):
        return []
    ranges, loose = question.problem.ranges, [point for point in question.points if point.is_Symbol]
    elsewhere = symbols_of(replace(question, points=()))
    return [x for x in loose if x not in elsewhere and not ranges.about(x) and not x.is_integer]


def against_model(question: Question, value: sp.Basic) -> Verdict:
    """The verdict on a value, by a method that the solvers do not use."""
    problem = question.problem
    stated = (*question.targets, *(fact.relation for fact in problem.facts if question.kind == "value"))
    if any(isinstance(variable.law, Unspecified) for variable in problem.variables(*stated)):
        unknowns = [symbol for symbol in symbols_of(question) if isinstance(symbol, Unknown)]
        return at_points(question, value, queries.from_facts, unknowns)
    if question.kind == "value":
        return at_points(question, value, queries.constant)
    if question.kind in _TESTS:
        # Quantities that are not independent in general may well be so at an end of a range.
        return at_points(question, value, _by_oracles, _arguments(question), ends=value is not sp.false)
    return estimates.estimate(question, value)
