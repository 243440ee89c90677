"""Tests of unknown constants, such as a density's normalising constant, and of expressions in them."""

import math
from collections.abc import Iterator
from functools import partial

import sympy as sp

from symprob.checking.basic_questions.independence import check_independence
from symprob.checking.basic_questions.moments import in_means
from symprob.checking.comparing import compare_exactly, compare_with_estimate, confirmed_by, consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.oracles.enumeration import EnumerationOracle
from symprob.checking.oracles.oracle import Oracle, OracleMean, means_in
from symprob.checking.verdict import Verdict, joint_verdict, refuted, rounded_numeral, undecided
from symprob.errors import Unsolved
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import conjuncts, substituted
from symprob.families.by_formula import CDF
from symprob.model.facts import DependenceOf, Query
from symprob.model.law_questions import ProbabilityOf
from symprob.model.likelihood.atoms import jump_at
from symprob.model.problem import Claim, Problem
from symprob.thresholds.checking import NORMALISED_LAWS


def _test_expression(problem: Problem, expression: sp.Expr, value: sp.Expr, effort: Effort) -> Verdict:
    """The verdict that an expression in probabilities and moments has this value."""
    if expression.is_Rational:
        return compare_exactly(value, expression)
    statistic = in_means(expression)
    means = means_in([statistic])

    def test(oracle: Oracle) -> Verdict:
        renamed = substituted(
            statistic, {mean: OracleMean(name) for mean, name in zip(means, oracle.names, strict=False)}
        )
        return compare_with_estimate(value, oracle.estimates([renamed])[0], oracle)

    return consult_oracles(problem, [mean.args[0] for mean in means] or [sp.S.One], test, effort)


def _test_total_is_one(oracle: Oracle) -> Verdict:
    if isinstance(oracle, EnumerationOracle):
        return compare_exactly(sp.S.One, oracle.total)
    total, margin = math.exp(oracle.log_total()), min(max(oracle.resolution, 1e-5), 0.002)
    if abs(total - 1) < margin:
        return confirmed_by(oracle, margin)
    return (
        refuted("checking.total", total=rounded_numeral(total))
        if abs(total - 1) > 0.02
        else undecided("checking.unsettled")
    )


def check_equations_met(claim: Claim, effort: Effort) -> Iterator[Verdict]:
    """The verdict on each equation that the unknown constants were chosen to satisfy."""
    for fact in (part for relation in claim.met for part in conjuncts(relation) if isinstance(part, sp.Eq)):
        if isinstance(query := fact.lhs, Query) and query.kind is DependenceOf:
            problem = claim.problem.unconditioned.given(query.condition)
            yield consult_oracles(problem, query.targets, partial(check_independence, value=sp.true), effort)
            continue
        left, right = (fact.lhs, fact.rhs) if fact.rhs.is_number else (fact.lhs / fact.rhs, sp.S.One)
        if (jump := _jump_asked(left)) is not None:
            yield compare_exactly(right, jump)
        else:
            yield _test_expression(claim.problem.unconditioned, left, right, effort)


def _jump_asked(query: sp.Expr) -> sp.Expr | None:
    """P(X = c) from the formula of a distribution function, since sampling cannot show that it is 0; else None."""
    if not isinstance(query, Query) or query.kind is not ProbabilityOf or query.condition is not sp.true:
        return None
    (event,) = query.targets
    law = getattr(event.lhs, "law", None) if isinstance(event, sp.Eq) and event.rhs.is_number else None
    if not isinstance(law, CDF) or law.free_symbols or law.formula.has(sp.floor, sp.ceiling):
        return None
    jump = jump_at(law, event.rhs)
    return jump if is_finite_throughout(jump) else None


def check_constant(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on an expression in constants: with them every law totals 1, and the facts about variables hold."""
    if value is sp.nan:
        raise Unsolved("checking.no_method")
    problem, (target,) = claim.problem, claim.targets
    values = value.args if isinstance(value, sp.FiniteSet) else [value]
    found = [_test_expression(problem, target, one, effort) for one in values]
    verdicts = [next((verdict for verdict in found if verdict), found[0])]
    for variable in claim.checked[:NORMALISED_LAWS]:
        verdicts.append(
            consult_oracles(problem.unconditioned, variable.siblings, _test_total_is_one, effort, totalled=False)
        )
    verdicts += check_equations_met(claim, effort)
    if len(values) > 1:
        # Only one of several sets of constants is in the claim.
        verdicts.append(undecided("checking.no_method"))
    return joint_verdict(verdicts)
