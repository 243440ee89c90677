"""Limits in probability and in distribution, and consistency: which theorem applies, and what it concludes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import sympy as sp

from symprob.derivation.formula import Formula, Spelling, Value, applied, relation, show
from symprob.derivation.steps import Derived, Role, Step, step
from symprob.errors import SymprobError, Undefined, Unsolved
from symprob.estimation.convergence.delta_method import Expander, is_degenerate
from symprob.estimation.convergence.distribution_functions import limit_of_densities, limit_of_distribution_functions
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.estimation.convergence.formula_steps import tends
from symprob.estimation.convergence.limit_theorems import (
    Diverges,
    Mean,
    NoTheorem,
    Statistics,
    in_distribution,
    in_probability,
)
from symprob.estimation.convergence.limits_by_case import Outcome, case_steps, in_cases, inside_ranges, outcomes
from symprob.exact.cases import Undecided
from symprob.exact.constants import is_infinite
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import all_of, substituted
from symprob.exact.tidy import printed_size, tidy
from symprob.families import Exponential, Normal
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Table
from symprob.model.law_questions import DistributionOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.problem import Problem
from symprob.model.sequence_terms import Aggregate, OrderStatistic, SequenceTerm, sequences_in
from symprob.model.variables import variables_in

T = TypeVar("T")
Limit = Any
"""A constant, which may be infinite, or a law that is not that of a constant."""


def if_it_applies(method: Callable[[], Derived[T] | None]) -> Derived[T] | None:
    """The method's result, or None if it fails. That a step on the way has no value says nothing of the limit."""
    try:
        return method()
    except (Unsolved, Undefined) as error:
        if isinstance(error, Undecided | Diverges):
            raise
        return None


def by_expansion(
    problem: Problem, growth: GrowingSymbol, target: sp.Basic, read: Callable[[Expander], Derived[T]]
) -> Derived[T] | None:
    """What `read` concludes from the law of large numbers alone, or with the central limit theorem where needed."""
    sampled = problem.unconditioned.variables(*(sample.variable for sample in problem.samples))
    if problem.condition is not sp.true or set(sampled) & set(problem.unconditioned.variables(target)):
        return None
    statistics = Statistics(problem, growth, target)

    def attempt(fine: set[sp.Symbol]) -> Derived[T]:
        expander = Expander(statistics, fine)
        found = read(expander)
        return Derived(found.value, lambda: [*expander.working(), found])

    if found := if_it_applies(partial(attempt, set())):
        return found
    fine = set(statistics.kinds)
    found = attempt(fine)
    # A statistic such as S² in a t ratio needs only to converge.
    for letter in statistics.kinds if len(fine) > 1 else ():
        with suppress(Unsolved, Undecided):
            found, fine = attempt(fine - {letter}), fine - {letter}
    return found


def _read_limit(expander: Expander) -> Derived[Limit]:
    statistics, growth = expander.statistics, expander.growth
    term, shown = expander.expand(statistics.target), statistics.shown(statistics.original)
    if is_infinite(size := growth.limit(term.scale)):
        if is_infinite(ratio := expander.relative(term)):
            return Derived(ratio, lambda: [step("convergence.outgrows", in_probability(shown, ratio))])
        if not variables_in(ratio) and (side := growth.sign(ratio)):
            return Derived(side * sp.oo, lambda: [step("convergence.outgrows", in_probability(shown, side * sp.oo))])
        if variables_in(ratio) and [expander.never(ratio, sign) for sign in ("==", "<", ">")] == [True, False, False]:
            raise Diverges("convergence.spreads", quantity=shown, scale=term.scale)
        raise statistics.failure
    centre = growth.limit(term.centre)
    limit = centre + expander.joined(term.noise) if size and not is_infinite(centre) else centre
    limit = limit if is_infinite(limit) else tidy(limit, growth.ranges)
    law = law_of(limit, expander) if variables_in(limit) else None

    def working() -> list[Step | Derived[Any]]:
        if statistics.target in statistics.kinds:
            return []
        if law:
            named = law.value if isinstance(law.value, Family) else None
            if isinstance(named, Normal) and (line := _by_delta_method(shown, limit, named, expander)):
                return [step("convergence.delta_method", line)]
            # The central limit theorem may have said just this.
            role = Role.SUMMARY if limit.is_Symbol else Role.WORKING
            rule = "convergence.delta_and_slutsky" if expander.slopes else "convergence.slutsky"
            return [step(rule, in_distribution(shown, limit, named), role=role), law]
        formula = tidy(statistics.target)
        # Only a formula that was rearranged, or that stands behind a name, is worth stating again.
        is_rearranged = any(node.body.has(Aggregate) for node in statistics.original.atoms(Aggregate))
        is_named = isinstance(shown, Spelling) and bool(shown.definition and statistics.kinds)
        restated = ["=", Value(formula, statistics.names)] if is_rearranged or is_named else []
        at_limits = [part for form in _at_limits(formula, limit, expander) for part in (form, "=")]
        line = relation(shown, *restated, "in_probability", *at_limits, limit)
        return [step("convergence.continuous", line if statistics.kinds else in_probability(shown, limit))]

    return Derived(law.value if law else limit, working)


def _by_delta_method(shown: Formula, limit: sp.Expr, law: Normal, expander: Expander) -> Formula | None:
    """The limit N(0, g′(θ)²σ²), if the error is just that of one mean or quantile times a derivative."""
    normal, *others = variables_in(limit)
    if others or len(expander.theorems) != 1 or len(expander.slopes) != 1:
        return None
    ((head, slope),) = expander.slopes.items()
    if factored_fraction(limit - slope * normal) != 0:
        return None
    variance = show(normal.law.variance())
    general, numbers = (applied("N", 0, factor**2 * variance) for factor in (head, show(slope)))
    # The square of a sum is left as it is in the law.
    return relation(shown, "in_distribution", general, *(() if slope.is_Add else ("=", numbers)), "=", law)


def _at_limits(formula: sp.Expr, limit: sp.Expr, expander: Expander) -> list[Formula]:
    """The formula with each statistic's limit in its place, if that is how its own `limit` comes about."""
    centres = {letter: theorem.value.centre for letter, theorem in expander.theorems.items()}
    factor, varying = formula.as_independent(*centres, as_Add=False)
    formula = varying if factor.has(expander.growth.n) else formula
    value = formula.xreplace(centres)
    if formula in centres or value.has(sp.nan, sp.zoo, sp.oo, -sp.oo) or sp.expand(value - limit) != 0:
        return []
    return [Value(formula, {letter: show(centre) for letter, centre in centres.items()})]


def law_of(limit: sp.Expr, expander: Expander) -> Derived[Distribution]:
    """The law of a function of the limiting variables, which must not be that of a constant."""
    variable, *others = variables_in(limit)
    if limit == variable:
        return Derived(variable.law)
    linear = not others and limit.is_polynomial(variable) and not variables_in(limit.diff(variable))
    if linear and variable in expander.statistics.summands:
        mean, deviation = limit.xreplace({variable: sp.S.Zero}), limit.diff(variable) * variable.law.parameters[1]
        variance = min(tidy(deviation**2), tidy(factored_fraction(deviation**2)), key=printed_size)
        return Derived(Normal.of(tidy(mean), sp.sqrt(variance)))
    if not variables_in(declared := expander.as_declared(limit)):
        raise expander.failure
    found = expander.statistics.problem.solve(DistributionOf(declared))
    if _constant_of(found.value) is not None:
        raise expander.failure
    return found


def _constant_of(law: Limit) -> sp.Expr | None:
    if not isinstance(law, Distribution):
        return law
    return law.values[0] if isinstance(law, Table) and len(law.values) == 1 else None


def _infinite_mean(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Limit] | None:
    """The limit of a sample mean whose terms have the mean ∞ or −∞."""
    statistics = Statistics(problem, growth, target)
    if problem.has_evidence or not isinstance(kind := statistics.kinds.get(statistics.target), Mean):
        return None
    mean = statistics.problem.solve(MeanOf(kind.summand))
    if not is_infinite(limit := growth.eventually(mean.value)):
        return None
    return mean.then(limit, lambda: step("convergence.infinite_mean", in_probability(problem.show(target), limit)))


def _in_mean_square(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Limit] | None:
    """The limit of the mean, if the variance tends to 0, by Chebyshev's inequality."""
    mean, variance = problem.solve(MeanOf(target)), problem.solve(VarianceOf(target))
    if growth.limit(variance.value) != 0 or is_infinite(centre := growth.limit(mean.value)):
        return None
    lines = [tends(problem.head("E", target), centre)] if mean.value != centre else []
    lines.append(tends(problem.head("Var", target), sp.S.Zero))
    moments = step("convergence.plainly", *lines, growth=tends(growth.n, sp.oo))
    conclusion = step("convergence.chebyshev", in_probability(problem.show(target), centre))
    return Derived(centre, lambda: [mean, variance, moments, conclusion])


def _same_at_every_size(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Limit] | None:
    """The law of a multiple of the least of exponential terms, if it is free of the sample size."""
    node, *others = target.atoms(Aggregate)
    if others or not (node.is_least and node.lone_term and isinstance(node.lone_term.copies.law, Exponential)):
        return None
    found = problem.solve(DistributionOf(target))
    if not isinstance(law := found.value, Family) or growth.n in law.free_symbols:
        return None
    line = in_distribution(problem.show(target), law)
    return found.then(law, lambda: step("convergence.same_law", line, symbol=growth.n))


def _by_distribution_function(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Limit]:
    found, shown = limit_of_distribution_functions(problem, growth, target), problem.show(target)
    if (constant := _constant_of(law := found.value)) is not None:
        return found.then(constant, lambda: step("rules.therefore", in_probability(shown, constant)))
    if isinstance(law, Family):
        return found.then(law, lambda: step("convergence.law_of_limit", in_distribution(shown, law), law=law))
    return found


def _limit_of_variable(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[Limit]:
    """The limit in distribution, which is one in probability too if it is a constant."""
    exact = [limit_of_densities, _by_distribution_function][:: 1 if target.is_integer else -1]
    of_extremes = [_same_at_every_size, *exact, _in_mean_square]
    others = of_extremes if target.has(OrderStatistic) else [_infinite_mean, _in_mean_square, *exact]
    methods: Sequence[Callable[..., Derived[Limit] | None]] = [partial(by_expansion, read=_read_limit), *others]
    for method in methods:
        if found := if_it_applies(partial(method, problem, growth, target)):
            return found
    raise NoTheorem(problem.show(target))


def _is_symmetric(target: sp.Expr, n: sp.Symbol) -> bool:
    """Whether a statistic is a symmetric function of whole sequences of independent terms with fixed laws."""
    terms, aggregates = target.atoms(SequenceTerm), target.atoms(Aggregate)
    if variables_in(target) != sequences_in(target) or any(not term.index.is_Dummy for term in terms):
        return False
    fixed = all(t.copies.replacement and not t.sequence.parents and n not in t.copies.law.free_symbols for t in terms)
    letters = dict.fromkeys(terms, sp.Dummy())
    weighted = any(node.body.xreplace(dict.fromkeys(aggregates, 1) | letters).has(node.index) for node in aggregates)
    whole = all(node.size == term.copies.length == n for node in aggregates for term in node.atoms(SequenceTerm))
    return fixed and whole and not weighted


def _constant_limit(problem: Problem, growth: GrowingSymbol, target: sp.Expr) -> Derived[sp.Expr]:
    found = _limit_of_variable(problem, growth, target)
    if not isinstance(law := found.value, Distribution):
        return found
    # By the Hewitt-Savage law, the limit of a symmetric function of independent copies can only be a constant.
    if _is_symmetric(target, growth.n) and not problem.has_evidence and not is_degenerate(law, growth):
        raise Undefined("convergence.only_in_distribution", quantity=problem.show(target), law=law)
    raise Unsolved("convergence.not_constant", quantity=problem.show(target), law=law)


def limit_in_probability(problem: Problem, target: sp.Expr, n: sp.Symbol) -> Derived[sp.Expr]:
    """The constant to which a statistic tends."""
    return in_cases(problem, n, target, _constant_limit)


def _with_a_value(cases: Sequence[Outcome], expression: sp.Expr) -> list[Outcome]:
    return [case for case in cases if not substituted(expression, case.values).has(sp.zoo, sp.nan)] or list(cases)


def limit_in_distribution(problem: Problem, target: sp.Expr, n: sp.Symbol) -> Derived[Distribution]:
    """The limiting law, which must be the same in every case of the symbols in which the target has a value."""
    inner = inside_ranges(problem, n)
    cases = _with_a_value(outcomes(inner.value, n, [target], _limit_of_variable), target)
    results = [case.result for case in cases]
    if len({type(result) if isinstance(result, SymprobError) else result.value for result in results}) > 1:
        raise Unsolved("convergence.depends", condition=all_of(cases[0].conditions))
    if isinstance(found := results[0], SymprobError):
        raise found
    law = found.value
    if not isinstance(law, Distribution) and is_infinite(law):
        raise Undefined("convergence.to_infinity", quantity=problem.show(target), limit=law)
    if isinstance(law, Normal):
        law = Normal.of(law.mu, inner.value.ranges.refined(law.sigma))
    return Derived(law if isinstance(law, Distribution) else Table({law: 1}), lambda: [inner, found])


def _tends_to(problem: Problem, growth: GrowingSymbol, estimator: sp.Expr, target: sp.Expr) -> Derived[bool]:
    """Whether the estimator tends to the target throughout one case of the symbols."""
    try:
        found = _limit_of_variable(problem, growth, estimator)
    except Diverges:
        return Derived(False, lambda: [step("convergence.no_limit", quantity=problem.show(estimator))])
    limit, ranges = found.value, growth.ranges
    if isinstance(limit, Distribution):
        if is_degenerate(limit, growth):
            raise NoTheorem(problem.show(estimator))
        return found.then(False, lambda: step("convergence.not_degenerate", target=problem.show(target)))
    if not is_infinite(limit):
        gap = tidy(limit - growth.eventually(target), ranges)
        if ranges.sign(gap) == 0:
            return Derived(True, lambda: [found])
        if not any(ranges.sign(substituted(gap, point)) for point in ranges.points(gap.free_symbols, 4)):
            raise NoTheorem(problem.show(estimator))
    return found.then(False, lambda: step("convergence.other_limit", limit=limit, target=target))


def _can_occur(case: Outcome) -> bool:
    symbols = all_of(case.conditions).free_symbols - case.values.keys()
    return next(case.ranges.points(symbols, 1), None) is not None


def is_consistent(problem: Problem, estimator: sp.Expr, target: sp.Expr, n: sp.Symbol) -> Derived[sp.Basic]:
    """Whether the estimator tends to the target in probability, at every value of the parameters."""
    inner = inside_ranges(problem, n)
    cases = _with_a_value(outcomes(inner.value, n, [estimator, target], _tends_to), target)
    for case in cases:
        if isinstance(case.result, Derived) and not case.result.value and _can_occur(case):
            return Derived(sp.false, lambda: [inner, *case_steps([case])])  # noqa: B023
    results = [case.result for case in cases if isinstance(case.result, Derived) and case.result.value]
    if len(results) < len(cases):
        raise NoTheorem(problem.show(estimator))

    def working() -> list[Step | Derived[Any]]:
        alike = len({result.steps[-1].lines for result in results}) == 1
        return [inner, *(results[:1] if alike else case_steps(cases))]

    return Derived(sp.true, working)
