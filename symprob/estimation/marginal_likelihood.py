"""The marginal likelihood: the likelihood averaged over the priors, which is the denominator of Bayes' rule."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Value
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Invalid, Undefined, Unsolved
from symprob.estimation.joint_factors import factor_joint
from symprob.exact.logic import as_pieces
from symprob.exact.tidy import tidy
from symprob.inference.bayes.bayes_table import find_posterior
from symprob.inference.bayes.observed_data import data_in
from symprob.inference.bayes.updating import prior_and_likelihood
from symprob.model.likelihood.opening_lines import MARGINAL_LIKELIHOOD, observation_law_steps, written_likelihood
from symprob.model.likelihood.sample_statistics import statistics_steps
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Problem
from symprob.model.variables import has_finite_support


def marginal_likelihood_of(problem: Problem) -> Derived[sp.Expr]:
    """The probability or density of all that was observed, with every random parameter summed or integrated out."""
    if not problem.has_evidence:
        raise Invalid("estimation.no_data")
    if improper := improper_variables(problem.variables()):
        raise Undefined("data.improper_evidence", variable=improper[0])
    with suppress(Unsolved):
        if found := _denominator_of_bayes_rule(problem):
            return found
    return _mean_of_likelihood(problem)


def _denominator_of_bayes_rule(problem: Problem) -> Derived[sp.Expr] | None:
    """The total of prior times likelihood; None unless the data are all the evidence and no prior is cut."""
    data = data_in(problem, ())
    if not data or not data.parameters or data.problem.condition is not sp.true or problem.restriction() is not sp.true:
        return None
    if not all(map(problem.ranges.holds, data.provisos)):
        return None
    belief = replace(prior_and_likelihood(problem, data, ()), likelihood=data.constant() * data.kernel)
    if (found := find_posterior(belief, weighed=True)) is None or found.provisos:
        return None
    value = tidy(found.weight, belief.ranges)

    def working() -> Iterator[Step | Derived[Any]]:
        is_one_sample = len(problem.samples) == 1 and problem.condition is sp.true
        yield from observation_law_steps(problem.samples[0], belief.names) if is_one_sample else ()
        yield from statistics_steps(data.statistics.values())
        product = [written_likelihood(problem.samples[0], belief.names)] if is_one_sample else []
        line = chain(belief.likelihood_head(*data.parameters), *product, belief.show(belief.likelihood))
        where = [] if data.reach is sp.true else [belief.show(data.reach)]
        yield step("data.whole_likelihood", line, *where, role=Role.LIKELIHOOD)
        yield found.working
        if any(has_finite_support(parameter.law) for parameter in data.parameters):
            yield step("data.total_weight", chain(MARGINAL_LIKELIHOOD, value))

    meanings = {symbol: statistic.stated for symbol, statistic in data.statistics.items()}
    return Derived(value.xreplace(meanings), working)


def _mean_of_likelihood(problem: Problem) -> Derived[sp.Expr]:
    joint = factor_joint(problem, {}, ())
    likelihood = joint.likelihood
    ranges = problem.ranges.assuming(*likelihood.facts)
    body, support = tidy(likelihood.value, ranges), ranges.reduced(likelihood.support)
    value = as_pieces(body if support is sp.true else sp.Piecewise((body, support), (0, True)))

    def working() -> Iterator[Step | Derived[Any]]:
        yield from statistics_steps(likelihood.statistics)
        yield from joint.working
        yield step(
            "data.mean_likelihood" if joint.hidden else "data.no_priors",
            chain(MARGINAL_LIKELIHOOD, Value(value, likelihood.names)),
        )

    return Derived(likelihood.stated(value), working)
