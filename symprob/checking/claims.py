"""Each kind of question, and the test of its value against the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.checking import locations, moments, shapes, tables
from symprob.checking.absence import no_answer
from symprob.checking.comparing import consulted
from symprob.checking.constants import constant, facts_met
from symprob.checking.domains import has_exclusions, outside_domain
from symprob.checking.effort import Effort, check_size
from symprob.checking.estimators.estimates import estimate
from symprob.checking.facts import from_facts
from symprob.checking.floats.arrays import roughly
from symprob.checking.instances import at_points, in_own_symbols, symbols_of
from symprob.checking.learnt import with_ordinary_laws
from symprob.checking.oracles.enumeration import Enumeration
from symprob.checking.oracles.oracle import chance
from symprob.checking.plans.plan import validity
from symprob.checking.plans.subject import Subject
from symprob.checking.signs import negative_density, out_of_range
from symprob.checking.tails import far_tail
from symprob.checking.verdict import Verdict, refuted, undecided
from symprob.errors import SymprobError, Unsolved
from symprob.exact.logic import all_of, compare
from symprob.model.facts import Unknown, Unspecified
from symprob.model.problem import Question
from symprob.thresholds.checking import FACTORED_OPERATIONS

# Each takes an oracle, the value, and the question's points.
_TESTS: dict[str, Callable[..., Verdict]] = {
    **{kind: partial(moments.moment, kind=kind) for kind in moments.STATISTICS},
    "entropy": tables.entropy,
    "pmf": tables.table,
    "independent": tables.independence,
    "pdf": shapes.density,
    "cdf": shapes.cdf,
    "distribution": shapes.law,
    "posterior": shapes.law,
    "quantile": locations.quantile,
    "median": locations.quantile,
}


def against_model(question: Question, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a value, by a method that the solvers do not use. The value `nan` claims that there is none."""
    value = value if effort.exhaustive else roughly(value)
    if (fault := out_of_range(question, value)) is not None:
        return fault
    check_size(question, value, effort)
    if (fault := negative_density(question, value, effort)) is not None:
        return fault
    verdict = _by_kind(question, value, effort)
    # The outcomes at which a part has no value may be too rare to be met.
    if verdict.status == "refuted" and _cause(verdict) == "checking.has_answer" and has_exclusions(question):
        return undecided("checking.no_cause")
    return verdict


def _cause(verdict: Verdict) -> str:
    """The key of the reason, without the point at which it was found."""
    inner = verdict.reason.words.get("reason")
    return inner.key if isinstance(inner, SymprobError) else verdict.reason.key


def _by_kind(question: Question, value: sp.Basic, effort: Effort) -> Verdict:
    problem = question.problem
    stated = (*question.targets, *(fact.relation for fact in problem.facts if question.kind == "value"))
    if any(isinstance(variable.law, Unspecified) for variable in problem.variables(*stated)):
        unknowns = [symbol for symbol in symbols_of(question) if isinstance(symbol, Unknown)]
        return at_points(question, value, from_facts, effort, unknowns, ends=False)
    if question.kind == "value":
        return at_points(question, value, constant, effort)
    if question.kind in (*_TESTS, "MAP") and question.children:
        question = replace(question, problem=problem.given(*(validity(child.law) for child in question.children)))
    if question.kind not in _TESTS:
        return estimate(question, value, effort)
    suspects = _balances(question, effort) if question.kind == "independent" and symbols_of(question) else []
    verdict = at_points(question, value, _by_oracles, effort, _arguments(question), suspects=suspects)
    return (_is_identity(question, value, effort) if verdict and verdict.margin == 0 else None) or verdict


def _by_oracles(question: Question, value: sp.Basic, effort: Effort) -> Verdict:
    if (outside := outside_domain(question, effort)) is not None:
        return outside if value is sp.nan else replace(outside, status="refuted")
    test, question = _TESTS[question.kind], with_ordinary_laws(question)
    if value is sp.nan:
        return no_answer(question, effort)
    for verdict in facts_met(question, effort):
        if verdict.status == "refuted":
            return refuted("checking.wrong_constant", reason=verdict.reason)
    if (tail := far_tail(question, value, effort)) is not None and (value != 0 or tail.status == "refuted"):
        return tail
    return consulted(question.problem, question.targets, lambda oracle: test(oracle, value, *question.points), effort)


def _is_identity(question: Question, value: sp.Basic, effort: Effort) -> Verdict | None:
    """A proof for all values of the symbols, if listing the outcomes with the symbols left in gives the formula."""
    rational = question.kind in ("P", "E", "Var", "Cov", "mgf") or isinstance(value, sp.Dict)
    roots = any(not power.exp.is_Integer and not power.exp.free_symbols for power in value.atoms(sp.Pow))
    if value.has(sp.nan) or roots or not (rational and effort.exhaustive and symbols_of(question)):
        return None
    try:
        plain = with_ordinary_laws(question)
        oracle = Enumeration(Subject(plain.problem, plain.targets, effort))
        found = _TESTS[question.kind](oracle, in_own_symbols(question, value), *question.points)
    except Unsolved:
        return None
    return found if found.status == "proved" else None


def _balances(question: Question, effort: Effort) -> list[sp.Basic]:
    """Values of symbols at which one joint probability is the product of its margins, as independence needs."""
    try:
        oracle = Enumeration(Subject(question.problem, question.targets, effort))
    except Unsolved:
        return []
    events = [compare(name, "==", x) for name, x in zip(oracle.names, next(iter(oracle.outcomes.table)), strict=True)]
    (gap,) = oracle.estimates([chance(all_of(events)) - sp.Mul(*map(chance, events))])
    if gap.exact is None or sp.count_ops(gap.exact) > FACTORED_OPERATIONS or not gap.exact.is_rational_function():
        return []
    lines = [(x, factor.as_poly(x)) for factor in sp.Mul.make_args(sp.factor(gap.exact)) for x in factor.free_symbols]
    roots = [(x, -line.nth(0) / line.nth(1)) for x, line in lines if line is not None and line.degree() == 1]
    return sorted((compare(x, "==", root) for x, root in roots), key=sp.default_sort_key)


def _arguments(question: Question) -> list[sp.Symbol]:
    """The symbols that are only the arguments of a density or a distribution function, and may take any value."""
    if question.kind not in ("pdf", "cdf"):
        return []
    ranges, loose = question.problem.ranges, [point for point in question.points if point.is_Symbol]
    elsewhere = symbols_of(replace(question, points=()))
    return [x for x in loose if x not in elsewhere and not ranges.about(x) and not x.is_integer]
