"""The test of Fisher information, and of the Cramér-Rao bound."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import sympy as sp

from symprob.checking.comparing import compare_with_estimate, consult_oracles
from symprob.checking.effort import Effort
from symprob.checking.instances.trial_points import at_points
from symprob.checking.oracles.oracle import Oracle, OracleMean
from symprob.checking.verdict import Verdict, agrees, joint_verdict, undecided
from symprob.errors import Unsolved
from symprob.exact.logic import Choice, conjuncts
from symprob.families.copies import Copies
from symprob.model.data.row_law import columns_of
from symprob.model.estimators.random_samples import linked_to, whole_sample
from symprob.model.problem import Claim
from symprob.model.variables import Variable, variables_in
from symprob.questions.estimates import JeffreysPrior


def _has_moving_support(variable: Variable, parameters: Sequence[sp.Basic]) -> bool:
    """Whether a parameter bounds the variable."""
    bounds = (part for part in conjuncts(variable.law.support(variable.point)) if variables_in(part))
    return any(bound.has(*sp.Tuple(*parameters).free_symbols) for bound in bounds)


def check_fisher_information(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on Fisher information, as the mean product of the scores, or on the root of its determinant."""
    problem = claim.problem
    observed = [
        *(v for data in problem.samples for v in columns_of(data.variable)),
        *variables_in(problem.condition),
    ] or claim.points
    if len(observed) == 1 and isinstance(copies := observed[0].law, Copies) and claim.kind is not JeffreysPrior:
        observed, value = [whole_sample(problem, observed)[0][0]], value / copies.length.xreplace(claim.symbols)
    direct = all(isinstance(e, sp.Eq) and variables_in(e) == [e.lhs] for e in conjuncts(problem.condition))
    needed = [other for v in observed for other in (*v.parents, *(v.siblings if problem.condition.has(v) else ()))]
    if not direct or not set(needed) <= set(observed):
        raise Unsolved("checking.no_method")
    draws = {variable.siblings[0]: variable for variable in observed}.values()
    parameters = claim.targets
    if value is sp.nan:
        moving = any(_has_moving_support(variable, parameters) for variable in draws)
        return agrees("checking.moving_support", None) if moving else undecided("checking.no_cause")
    scores = [sp.Add(*(_score(v.law.density(v.point), parameter) for v in draws)) for parameter in parameters]

    def test(concrete: Claim, claimed: sp.Basic, effort: Effort) -> Verdict:
        entries = list(claimed) if claimed.is_Matrix else [claimed]

        def products(oracle: Oracle) -> Verdict:
            means = [OracleMean(a * b) for a, b in product(oracle.names, repeat=2)]
            if claim.kind is JeffreysPrior:
                (root,) = oracle.estimates([sp.sqrt(sp.Matrix(len(scores), len(scores), means).det(method="laplace"))])
                return compare_with_estimate(claimed, root, oracle)
            found = oracle.estimates(means)
            sizes = [np.sqrt(estimate.value) for estimate in found[:: len(parameters) + 1]]
            yardsticks = [a * b for a, b in product(sizes, repeat=2)]
            return joint_verdict(
                compare_with_estimate(x, f, oracle, y) for x, f, y in zip(entries, found, yardsticks, strict=True)
            )

        return consult_oracles(concrete.problem, concrete.targets, products, effort)

    scored = replace(claim, problem=problem.unconditioned, targets=tuple(scores))
    return at_points(scored, value, test, effort, ends=False)


def check_bound(claim: Claim, value: sp.Basic, effort: Effort) -> Verdict:
    """The verdict on a Cramér-Rao bound, by inverting the covariance matrix of the whole sample's scores."""
    problem, (target,) = claim.problem, claim.targets
    parameters, parts = linked_to(target, whole_sample(problem, claim.points), problem.known)
    if value is sp.nan:
        moving = any(_has_moving_support(variable, parameters) for variable, _ in parts)
        return agrees("checking.moving_support", None) if moving else undecided("checking.no_cause")
    scores = [_score(v.law.density(v.point), parameter) for v, _ in parts for parameter in parameters]
    count = len(parameters)

    def test(concrete: Claim, claimed: sp.Basic, effort: Effort) -> Verdict:
        gradient, sizes = sp.Matrix(concrete.points[:count]), concrete.points[count:]

        def bound(oracle: Oracle) -> Verdict:
            information = sp.zeros(count)
            for place, size in enumerate(sizes):
                own = oracle.names[place * count : (place + 1) * count]
                information += size * sp.Matrix([[OracleMean(a * b) for a in own] for b in own])
            form = (gradient.T * information.adjugate() * gradient)[0] / information.det(method="berkowitz")
            return compare_with_estimate(claimed, oracle.estimates([form])[0], oracle)

        return consult_oracles(concrete.problem, concrete.targets, bound, effort)

    points = (*(target.diff(parameter) for parameter in parameters), *(size for _, size in parts))
    scored = replace(claim, problem=problem.unconditioned, targets=tuple(scores), points=points)
    return at_points(scored, value, test, effort, ends=False)


def _score(density: sp.Expr, parameter: sp.Expr) -> sp.Expr:
    """The derivative of the density's logarithm, factor by factor so that nothing underflows."""
    if not parameter.is_Symbol:
        (symbol,) = parameter.free_symbols
        return _score(density, symbol) / parameter.diff(symbol)
    if density.is_Mul:
        return sp.Add(*(_score(factor, parameter) for factor in density.args))
    if isinstance(density, Choice):
        return Choice(density.condition, _score(density.then, parameter), _score(density.otherwise, parameter))
    if isinstance(density, sp.exp) or density.is_Pow:
        base, exponent = density.as_base_exp()
        return exponent.diff(parameter) * sp.log(base) + exponent * _score(base, parameter)
    return density.diff(parameter) / density if density.has(parameter) else sp.S.Zero
