"""The likelihood function and the maximum likelihood estimate (MLE)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from math import comb
from operator import itemgetter
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, applied, function, listed, phrase, relation
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.estimation.case_analysis import Values
from symprob.estimation.estimators import NumericalData, by_general_formula, stated_estimate
from symprob.estimation.finite_mode import finite_mode
from symprob.estimation.invariance import estimate_by_cases
from symprob.estimation.likelihood_steps import has_short_data, likelihood_steps, maximising_steps, write_likelihood
from symprob.estimation.maxima import global_maximum
from symprob.estimation.maxima.median import MedianDeviation
from symprob.estimation.maxima.objective import Maximum, Notation, Objective, impossible_data, no_method
from symprob.estimation.method_of_moments import match_moments
from symprob.estimation.parameters import EstimationProblem, estimation_problem, with_nonempty_samples
from symprob.estimation.separable import SeparateFactor, separate_factors
from symprob.estimation.substituted_estimates import by_invariance
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import declared_signs
from symprob.exact.logarithms import log_terms
from symprob.exact.logic import all_of, as_pieces, compare, conjuncts, substituted
from symprob.exact.roots.deciding import holds
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import components_of
from symprob.families.listed_laws import Table
from symprob.families.vectors import MultivariateNormal
from symprob.model.data.row_law import RowLaw
from symprob.model.likelihood.opening_lines import likelihood_name
from symprob.model.likelihood.product import Likelihood
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable


def maximising_estimate(
    likelihood: Likelihood,
    targets: Sequence[sp.Expr],
    ranges: Assumptions,
    notation: Notation,
    problem: Problem,
    *,
    is_density: bool = False,
    data: NumericalData | None = None,
) -> Derived[sp.Basic]:
    """The targets where a likelihood, or prior times likelihood, is greatest over the notation's arguments."""
    unknowns = notation.arguments
    # A symbol in the data ranges over values that can be observed. Any other may make the data impossible.
    seen = problem.condition.free_symbols.union(likelihood.names, *(sample.free_symbols for sample in problem.samples))
    provisos, support = sp.sift(
        conjuncts(likelihood.support), lambda c: bool(c.free_symbols) and not c.has(*unknowns, *seen), binary=True
    )
    known = ranges.assuming(*likelihood.facts, *support)
    domain = (*known.about(*unknowns), *(c for c in known.conditions if c is sp.false))
    given = known.without(*unknowns)
    if len(unknowns) > 1:
        plain = {x: sp.Dummy(real=True) for x in unknowns}
        stated = Assumptions(tuple(substituted(condition, plain) for condition in known.conditions))
        domain += tuple(c for c in declared_signs(*unknowns) if not stated.holds(substituted(c, plain)))
    terms = tuple(term for term in likelihood.log_terms if term.has(*unknowns))
    if any(term.has(sp.oo) or _mixture_parts_touch(term, unknowns) for term in terms):
        raise no_method(notation)
    objective = Objective(terms, unknowns, domain, given, notation, likelihood.edges, is_density, tuple(targets))

    def find(ranges: Assumptions, values: Values) -> Maximum:
        possible = holds(substituted(all_of(provisos), values), ranges)
        return global_maximum(objective.within(ranges, values)) if possible else impossible_data(notation)

    observed = data.summaries(likelihood.statistics) if data else None
    found = estimate_by_cases(find, targets, given, notation, "estimation.invariance", observed)
    distances = {letter: letter.stated for letter in found.value.atoms(MedianDeviation)}
    formula = Derived(found.value.xreplace(distances), lambda: [found])
    return stated_estimate(formula, targets, likelihood.statistics, notation, data, problem.samples)


def _mixture_parts_touch(term: sp.Expr, unknowns: Sequence[sp.Symbol]) -> bool:
    """Whether one density of a mixture ends where another starts, so that their sum counts that point twice."""
    smooth = [x for x in unknowns if not x.is_integer]
    for total in term.atoms(sp.Add) if term.has(sp.Le, sp.Ge) else ():
        rooms = [{sp.expand(c.gts - c.lts) for c in part.atoms(sp.Le, sp.Ge) if c.has(*smooth)} for part in total.args]
        if any(-room in second for first, second in combinations(rooms, 2) for room in first):
            return True
    return False


def _notation(fit: EstimationProblem) -> Notation:
    return Notation(likelihood_name(fit.unknowns), Name("ell"), fit.unknowns, fit.likelihood.names)


def _statement_steps(fit: EstimationProblem) -> Iterator[Step | Derived[Any]]:
    yield from fit.preamble()
    yield from likelihood_steps(fit.problem, fit.joint, _notation(fit), fit.ranges)


def _labels(target: sp.Basic) -> list[Any]:
    """The labels that a variable takes, if any. A learnt class is a label even where it is written as a number."""
    if not isinstance(target, Variable) or target.law.dimension != 1:
        return []
    return getattr(target.law, "listed", None) or sorted(target.labels, key=str)


def _likeliest_labels(problem: Problem, targets: Sequence[Variable]) -> Derived[sp.Basic]:
    """The MLE of variables that take labels: their posterior mode under equal priors."""
    flat, renamed = with_nonempty_samples(problem).substituted(
        {}, *targets, laws={v: Table(_labels(v)) for v in targets}
    )
    # The posterior under a stand-in prior is no probability of the model.
    found = finite_mode(flat, renamed, with_table=False)
    return Derived(
        found.value,
        lambda: [step("estimation.equal_priors", parameters=listed(targets), role=Role.EQUAL_PRIORS), found],
    )


def _is_unrestricted_normal(fit: EstimationProblem) -> bool:
    """Whether the data are a sample of a normal vector with an unknown for each covariance, and each mean but zero."""
    laws = {variable.law for variable in fit.problem.variables()}
    if len(laws) != 1 or not isinstance(law := laws.pop(), MultivariateNormal):
        return False
    free = comb(law.dimension + 1, 2) + (0 if law.means.is_zero_matrix else law.dimension)
    return len(fit.unknowns) == free and not any(x.is_integer for x in fit.unknowns)


def maximum_likelihood(problem: Problem, targets: Sequence[sp.Basic]) -> Derived[sp.Basic]:
    if all(map(_labels, targets)):
        return _likeliest_labels(problem, targets)
    fit = estimation_problem(with_nonempty_samples(problem), targets)
    if _is_unrestricted_normal(fit):
        with suppress(Unsolved):
            matched = match_moments(fit, is_mle=True)
            return Derived(matched.value, lambda: [*fit.preamble(), step("estimation.normal_moments"), matched])
    if any(isinstance(sample.variable.law, RowLaw) for sample in fit.problem.samples):
        return _maximised_by_factors(fit) or _maximised(fit)
    return by_invariance(fit, _estimate)


def _estimate(fit: EstimationProblem) -> Derived[sp.Basic]:
    """The estimate, through the formula for any sample where books find that first."""
    found = _maximised(fit)
    # Books multiply the chances of a few listed outcomes directly, and compare the values of an integer one by one.
    listed_law = any(isinstance(s.variable.law, Table | Bernoulli) for s in fit.problem.samples)
    is_direct = listed_law or any(x.is_integer for x in fit.unknowns)
    return found if is_direct else by_general_formula(found, fit, _maximised)


def _maximised(fit: EstimationProblem, data: NumericalData | None = None) -> Derived[sp.Basic]:
    """The estimate, from the likelihood onwards. With `data`, the sample is a general one that stands for them."""
    # One order of the unknowns, whichever is asked for, lets a later question recall the working.
    parts = sorted((part for v in fit.problem.variables() for part in enumerate(v.law.parameters)), key=itemgetter(0))
    order = [x for _, part in parts for x in sp.ordered(part.free_symbols)]
    fit = replace(fit, unknowns=tuple(sorted(fit.unknowns, key=order.index)))
    notation, likelihood = _notation(fit), fit.likelihood
    if data and (likelihood.kernel.has(sp.Sum, sp.Product) or likelihood.stated(likelihood.kernel).has(sp.Piecewise)):
        raise no_method(notation)
    found = maximising_estimate(fit.likelihood, fit.targets, fit.ranges, notation, fit.problem, data=data)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from _statement_steps(fit)
        inside = fit.ranges.assuming(fit.likelihood.support)
        yield from maximising_steps(fit.likelihood, found, notation, inside, short=has_short_data(fit.problem))

    return Derived(found.value, working)


def _maximised_by_factors(fit: EstimationProblem) -> Derived[sp.Basic] | None:
    """The estimate from each factor that holds a target; None if the data are impossible or an estimate is a set."""
    if fit.ranges.assuming(fit.likelihood.support).empty:
        return None
    factors = separate_factors(fit.likelihood, fit.unknowns, fit.targets, fit.ranges)
    found = [_maximised_factor(fit, factor) for factor in factors]
    if len(found) == 1:
        return Derived(found[0].value, lambda: [*_statement_steps(fit), *found])
    values: dict[sp.Basic, sp.Basic] = {}
    for factor, estimate in zip(factors, found, strict=True):
        if estimate.value.has(sp.Set) or (factor.targets[1:] and not isinstance(estimate.value, sp.Tuple)):
            return None
        values |= zip(factor.targets, components_of(estimate.value), strict=True)
    return Derived(sp.Tuple(*(values[target] for target in fit.targets)), lambda: [*_statement_steps(fit), *found])


def _maximised_factor(fit: EstimationProblem, factor: SeparateFactor) -> Derived[sp.Basic]:
    """The maximum of one factor. An empty class says nothing of its own parameters, whose formulas are then 0/0."""
    likelihood, notation = factor.likelihood, replace(_notation(fit), arguments=factor.unknowns)
    occupied = [compare(size, ">", 0) for size in dict.fromkeys(each.size for each in likelihood.classes)]
    others = [unknown for unknown in fit.unknowns if unknown not in factor.unknowns]
    ranges = fit.ranges.without(*others).assuming(*occupied)
    found = maximising_estimate(likelihood, factor.targets, ranges, notation, fit.problem)

    def working() -> Iterator[Step | Derived[Any]]:
        if others:
            kernel = write_likelihood(likelihood, notation)
            line = relation(applied(notation.function, *factor.unknowns), "propto", kernel)
            yield step("data.separate_factor", line, unknowns=listed(factor.unknowns))
        if occupied:
            yield step("data.occupied", condition=listed(map(notation.show, occupied)))
        yield from maximising_steps(likelihood, found, notation, ranges.assuming(likelihood.support), short=True)

    return Derived(found.value, working)


def likelihood_function(claim: Claim, *, logarithm: bool = False) -> Derived[sp.Expr]:
    """The likelihood or its logarithm, which is right throughout the range of the parameters."""
    fit = estimation_problem(claim.problem, claim.targets)
    likelihood, notation = fit.likelihood, _notation(fit)
    terms = (*likelihood.log_terms, *log_terms(likelihood.constant_factors)) if logarithm else ()
    body, zero = (sp.Add(*terms), -sp.oo) if logarithm else (likelihood.value, sp.S.Zero)
    support = fit.ranges.assuming(*likelihood.facts).reduced(likelihood.support)
    value = as_pieces(body if support is sp.true else sp.Piecewise((body, support), (zero, True)))
    head = applied(notation.function, *fit.unknowns)

    def working() -> Iterator[Step | Derived[Any]]:
        yield from _statement_steps(fit)
        if logarithm:
            whole = notation.sum(terms) if support is sp.true else notation.show(value)
            line = chain(notation.head, function("log", head), whole)
            yield step("estimation.logarithm", line, name=phrase("estimation.loglikelihood"))
        elif conjuncts(support):
            yield step("estimation.together", chain(head, notation.show(value)), role=Role.SUMMARY)

    return Derived(fit.in_plain_symbols(likelihood.stated(value)), working)
