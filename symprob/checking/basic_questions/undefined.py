"""Tests of the claim that a probability, a moment or a density is undefined."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp

from symprob.checking.basic_questions.moments import CENTRAL_MOMENTS, STANDARDISED_MOMENTS, STATISTICS, has_pole
from symprob.checking.comparing import confirmed_by, consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.oracles.oracle import Oracle, OracleEstimate, OracleMean, means_in
from symprob.checking.plans.stage import LOG_OBSERVATION_WIDTH
from symprob.checking.verdict import HasAnswer, NothingFits, Verdict, agrees, proved, undecided
from symprob.exact.constants import is_positive
from symprob.exact.logic import Choice, all_of, compare, conjuncts, strictly
from symprob.model.law_questions import DensityOf, EntropyOf
from symprob.model.moment_questions import MeanOf
from symprob.model.parameter_ranges import improper_variables
from symprob.model.problem import Claim
from symprob.model.question import Question
from symprob.model.variables import are_discrete, variables_in

# Below this probability, an atom or a point without a value may be an effect of rounding.
_TRACE = 1e-4
# And below this probability or density, so may the evidence.
_ROUNDING = 1e-12


def check_undefined(claim: Claim, effort: Effort) -> Verdict:
    """The verdict that the evidence is impossible, or that what is asked does not exist."""
    problem = claim.problem
    if improper_variables(problem.variables(*claim.targets)):
        # Floating point cannot tell an infinite total from a large one.
        return undecided("checking.no_method")
    test = partial(_test_undefined, kind=claim.kind)
    verdict = consult_oracles(problem, claim.targets, test, effort)
    if verdict.status == "refuted" and not are_discrete(variables_in(problem.condition)):
        # Rounding can put a continuous variable on the very edge of the condition.
        inner = replace(problem, condition=all_of(map(strictly, conjuncts(problem.condition))))
        if consult_oracles(inner, claim.targets, test, effort).status != "refuted":
            return undecided("checking.no_cause")
    if not isinstance(verdict.reason, NothingFits):
        return verdict
    return proved("checking.nothing_fits") if verdict.margin == 0 else agrees("checking.nothing_found", None)


def _may_be_undefined(expression: sp.Basic) -> bool:
    """Whether the expression has a root, a logarithm, a pole or another function that is not defined everywhere."""
    arguments = [power.base for power in expression.atoms(sp.Pow) if not power.exp.is_integer]
    arguments += [log.args[0] for log in expression.atoms(sp.log)]
    partly_defined = expression.has(sp.asin, sp.acos, sp.gamma, sp.factorial, sp.Mod)
    return partly_defined or has_pole(expression) or not all(map(is_positive, arguments))


def _test_undefined(oracle: Oracle, kind: type[Question[Any]]) -> Verdict:
    """Confirmed by outcomes without a value, an atom in a density, or a divergent mean; refuted if none can exist."""
    cloud = oracle.empirical
    if cloud.weights.sum() < 1 - _TRACE or not all(map(math.isfinite, cloud.values.flat)):
        return confirmed_by(oracle)
    if kind is DensityOf or (issubclass(kind, EntropyOf) and not oracle.discrete):
        return confirmed_by(oracle) if oracle.atomic_share > _TRACE else undecided("checking.no_cause")
    laws = [variable.law.requirement() for variable in oracle.problem.variables(*oracle.targets) if variable.parents]
    stated = sp.Tuple(*oracle.targets, oracle.problem.condition, *laws)
    # Where a function has no value, an event in it is merely false, and a pole may lie between the points tried.
    sound = not _may_be_undefined(stated)
    sound &= oracle.exact or math.remainder(cloud.log_total, LOG_OBSERVATION_WIDTH) > math.log(_ROUNDING)
    sound &= not kind.is_signed_mean
    if kind is MeanOf or kind in CENTRAL_MOMENTS:
        needed = _required_means(oracle, kind)
        diverging = [math.isinf(part.value) for part in needed]
        degenerate = kind in STANDARDISED_MOMENTS and any(part.value == 0 for part in needed)
        if degenerate or (all(diverging) if kind is MeanOf else any(diverging)):
            return confirmed_by(oracle)
        (value,) = oracle.estimates([STATISTICS[kind](*oracle.names)])
        sound &= all(part.margin <= 1e-2 * (part.value or 1) for part in needed) and math.isfinite(value.margin)
    return Verdict("refuted", HasAnswer()) if sound else undecided("checking.no_cause")


def _required_means(oracle: Oracle, kind: type[Question[Any]]) -> list[OracleEstimate]:
    """The means that must be finite for the moment to exist; of the two parts of a mean, only one need be."""
    names = oracle.names
    if kind is MeanOf:
        return oracle.estimates([OracleMean(Choice(compare(side, ">", 0), side, 0)) for side in (names[0], -names[0])])
    if kind in STANDARDISED_MOMENTS:
        deviations = oracle.centred_targets()
        moments = means_in([STATISTICS[kind](*deviations)]) if len(names) == 1 else []
        return oracle.estimates(
            [OracleMean(x**2) for x in deviations] + [OracleMean(abs(mean.args[0])) for mean in moments]
        )
    return oracle.estimates([OracleMean(abs(name)) for name in (*names, sp.Mul(*names))])
