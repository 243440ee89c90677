"""Tests of likelihoods, maximum likelihood estimates and posterior modes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import remainder

import numpy as np
import sympy as sp

from symprob.checking.basic_questions.quantiles_and_modes import check_modes
from symprob.checking.basic_questions.undefined import check_undefined
from symprob.checking.comparing import consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.estimators.fisher_information import check_bound, check_fisher_information
from symprob.checking.estimators.maxima import SearchObjective, check_maximum, points_of_estimate
from symprob.checking.estimators.method_of_moments import check_moment_estimate
from symprob.checking.estimators.numeric_likelihood import (
    as_function_of_rows,
    log_joint,
    log_likelihood,
    marginal_log_likelihood,
    parameters_of,
)
from symprob.checking.estimators.sufficiency import check_sufficiency
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_rows, float_value
from symprob.checking.instances.naive_bayes import with_ordinary_laws
from symprob.checking.instances.trial_points import at_points, question_at
from symprob.checking.oracles.oracle import LOG_TOTAL, Oracle, Point
from symprob.checking.oracles.summation import log_likeliest
from symprob.checking.plans.plan import plans_of
from symprob.checking.plans.stage import LOG_OBSERVATION_WIDTH
from symprob.checking.plans.subject import Subject
from symprob.checking.verdict import Verdict, agrees, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import all_equal, all_of, any_of, closure, compare, conjuncts, negation, substituted
from symprob.families.vectors import Dirichlet
from symprob.model.parameter_ranges import validity_conditions
from symprob.model.problem import Claim, Problem
from symprob.model.variables import Variable, variables_in
from symprob.questions.estimates import (
    FisherInformation,
    JeffreysPrior,
    LikelihoodOf,
    LogLikelihoodOf,
    MarginalLikelihood,
    MaximumLikelihoodEstimate,
    PosteriorMode,
)
from symprob.questions.estimator_quality import CramerRaoBound, SufficiencyOf
from symprob.thresholds.checking import VITERBI_VARIABLES

# Relative steps from an estimate, at which the likelihood is tried where a search would cost too much.
_PROBES = (-3, -0.9, -0.5, -0.1, -0.01, 0.01, 0.1, 0.5, 1, 4)


def check_estimate(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on the answer to a question about parameters."""
    if claim.kind is PosteriorMode:
        return at_points(claim, value, _test_posterior_mode, effort)
    if claim.kind in (CramerRaoBound, SufficiencyOf):
        return (check_bound if claim.kind is CramerRaoBound else check_sufficiency)(claim, value, effort)
    if claim.kind is MarginalLikelihood:
        return at_points(claim, value, _test_marginal_likelihood, effort)
    claim = _without_priors(claim)
    if claim.kind in (FisherInformation, JeffreysPrior):
        return check_fisher_information(claim, value, effort)
    if claim.kind in (LikelihoodOf, LogLikelihoodOf):
        return at_points(claim, value, _test_likelihood, effort)
    test = _test_maximum_likelihood if claim.kind is MaximumLikelihoodEstimate else check_moment_estimate
    return at_points(claim, value, test, effort, parameters_of(claim.problem))


def _without_priors(claim: Claim) -> Claim:
    """The question with a symbol in place of each parameter that has a prior."""
    problem = claim.problem
    observed = {*variables_in(problem.condition), *(data.variable for data in problem.samples)}
    priors = {sibling for variable in variables_in(*claim.targets) for sibling in variable.siblings}
    if priors:
        priors |= {parent for variable in observed for parent in variable.parents if not parent.law.discrete} - observed
    symbols = {v: sp.Symbol(f"{v.stem}{v.index or ''}", integer=v.is_integer or None, real=True) for v in priors}
    for *shares, last in {variable.siblings for variable in priors if isinstance(variable.law, Dirichlet)}:
        symbols[last] = 1 - sp.Add(*(symbols[share] for share in shares))
    plain = question_at(claim, symbols)
    valid = validity_conditions(plain.problem.variables(*plain.points))
    named = [any_of(compare(symbols[v], "==", label) for label in v.labels) for v in priors if v.labels]
    return replace(plain, problem=plain.problem.assuming(*named, *valid))


def _is_cheap(problem: Problem, effort: Effort) -> bool:
    return sum(len(data.counts) for data in problem.samples) + 20 * len(problem.variables()) < effort.evaluations


def _test_likelihood(claim: Claim, value: sp.Expr, effort: Effort) -> Verdict:
    found = float(np.ravel(log_likelihood(claim.problem, effort)(ArrayEvaluator({})))[0])
    logarithmic = claim.kind is LogLikelihoodOf
    claimed = float_value(value) if logarithmic else float(ArrayEvaluator({}).log(value))
    if np.isnan(claimed) or np.isnan(found):
        return undecided("checking.no_evaluation", expression=value)
    margin = 1e-6 + max(plan.rounding for plan in plans_of(claim.problem, []))
    if claimed == found or abs(claimed - found) < margin + 1e-10 * abs(claimed) < np.inf:
        return agrees("checking.by_likelihood", margin) if margin < 1e-2 else undecided("checking.too_large")
    return refuted("checking.differs", claimed=value, found=rounded_numeral(found if logarithmic else np.exp(found)))


def _test_marginal_likelihood(claim: Claim, value: sp.Expr, effort: Effort) -> Verdict:
    """The total weight of the evidence, in which each observed value of a density counts for a narrow window."""
    problem = claim.problem
    if value is sp.nan or problem.restriction() is not sp.true:
        return undecided("checking.no_method")

    def test(oracle: Oracle) -> Verdict:
        (found,), claimed = oracle.estimates([LOG_TOTAL]), float(ArrayEvaluator({}).log(value))
        if not np.isfinite(claimed + found.value + found.margin):
            return undecided("checking.unsettled")
        gap, margin = remainder(claimed - found.value, LOG_OBSERVATION_WIDTH), found.margin + 1e-9
        shown = rounded_numeral(np.exp(claimed - gap))
        if abs(gap) > 3 * margin + oracle.missable_error:
            return refuted("checking.differs", claimed=value, found=shown)
        is_sharp = margin <= max(oracle.accepted_margin, 1e-6)
        return agrees(oracle.method, margin, found=shown) if is_sharp else undecided("checking.unsettled")

    return consult_oracles(problem, [sp.S.One], test, effort)


def _test_maximum_likelihood(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    problem, parameters = claim.problem, parameters_of(claim.problem)
    valid = all_of(c for c in problem.ranges.conditions if c.free_symbols <= set(parameters))
    try:
        height = as_function_of_rows(log_likelihood(problem, effort), parameters, valid)
    except Unsolved:
        if value is sp.nan or not effort.exhaustive or list(claim.targets) != parameters:
            raise
        # Each height now takes an integration, so only some points around the estimate are tried.
        own = float_rows(points_of_estimate(value))
        moves = np.concatenate([np.diag(np.abs(own[0]) + 1e-2) * step for step in _PROBES])
        height = as_function_of_rows(marginal_log_likelihood(problem, effort), parameters, valid)
        return check_maximum(
            SearchObjective(height, parameters, parameters, False, np.r_[own, own[0] + moves], 1e-2), value
        )
    choices = _listed_parameter_values(valid, parameters)
    return check_maximum(SearchObjective(height, parameters, claim.targets, _is_cheap(problem, effort), choices), value)


def _listed_parameter_values(valid: sp.Basic, parameters: Sequence[sp.Symbol]) -> Array:
    """Every row of values, if each parameter is assumed to be one of a few; otherwise None."""
    lists = [part.args for part in conjuncts(valid) if isinstance(part, sp.Or)]
    lists = [parts for parts in lists if all(isinstance(e, sp.Eq) and e.lhs == parts[0].lhs for e in parts)]
    values = {parts[0].lhs: [float_value(equation.rhs) for equation in parts] for parts in lists}
    return np.array([*product(*(values[p] for p in parameters))]) if set(parameters) <= set(values) else None


def _test_posterior_mode(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    claim = with_ordinary_laws(claim)
    problem, targets = claim.problem, claim.targets
    # A mode may lie on the edge of the condition.
    continuous = [variable for variable in variables_in(problem.condition) if not variable.law.discrete]
    plan, *others = plans_of(replace(problem, condition=closure(problem.condition, continuous)), targets)
    parameters = [stage.variable for stage in plan.free]
    joint_mode = not others and set(parameters) <= set(targets) and all(isinstance(t, Variable) for t in targets)
    if joint_mode and not all(stage.source.discrete for stage in plan.free):
        fixed = {stage.variable: stage.formula for stage in plan.stages if stage.formula is not None}
        height = as_function_of_rows(lambda columns: log_joint(plan, columns), parameters, sp.true)
        images = [substituted(target, fixed) for target in targets]
        return check_maximum(SearchObjective(height, parameters, images, _is_cheap(problem, effort)), value)
    if value is sp.nan:
        return check_undefined(claim, effort) or undecided("checking.no_cause")
    if joint_mode and len(targets) > VITERBI_VARIABLES:
        return _test_by_viterbi(problem, targets, points_of_estimate(value), effort)
    return consult_oracles(problem, targets, lambda oracle: check_modes(oracle, points_of_estimate(value)), effort)


def _test_by_viterbi(problem: Problem, targets: Sequence[sp.Basic], paths: Sequence[Point], effort: Effort) -> Verdict:
    """The verdict that these joint values of all the hidden variables are the likeliest."""
    events = [all_equal(targets, path) for path in paths]
    others = all_of(map(negation, events))
    rival, *own = (log_likeliest(Subject(problem.given(event), targets, effort)) for event in (others, *events))
    if max(rival, *own) > min(own) + 1e-9:
        return refuted("checking.not_mode")
    return agrees("checking.by_tests", 1e-9) if rival < min(own) - 1e-9 else undecided("checking.flat")
