"""The moment generating function of a linear combination of independent variables."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import product
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.inference.rules.linear_combinations import linear_form
from symprob.inference.rules.model_structure import are_independent
from symprob.model.moment_questions import MeanOf, MgfOf, where_finite
from symprob.model.problem import Problem
from symprob.model.variables import variables_in
from symprob.thresholds.rules import MOST_SUMMANDS_IN_FULL


def mgf_of_combination(problem: Problem, quantity: sp.Expr, t: sp.Expr) -> Derived[sp.Expr] | None:
    """M(t) = e^(ct) M_X(at) M_Y(bt) for aX + bY + c. It needs a few independent variables, and no evidence."""
    weights, constants = linear_form(quantity)
    if problem.has_evidence or not t.is_Symbol or not quantity.args or variables_in(*constants):
        return None
    if len(weights) > MOST_SUMMANDS_IN_FULL or not are_independent([*weights]) or any(v.parents for v in weights):
        return None
    weights = dict(sorted(weights.items(), key=lambda term: term[0].serial))
    own = [problem.solve(MgfOf(variable, at=[t])) for variable in weights]
    if any(found.value.has(sp.nan) for found in own):
        return None
    shift = [sp.exp(sp.Add(*constants) * t)] if constants else []
    factors = [found.value.xreplace({t: weight * t}) for found, weight in zip(own, weights.values(), strict=True)]
    value = problem.solve(MeanOf(sp.exp(t * quantity))).value

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        yield from own
        general = product([*shift, *(MgfOf(v, at=[weight * t]).head(problem) for v, weight in weights.items())])
        numbers = product([*shift, *map(_finite_formula, factors)])
        links = problem.head("E", sp.exp(t * quantity)), general, numbers, where_finite(value)
        rule = "rules.mgf_of_sum" if len(weights) > 1 else "inference.mgf"
        yield step(rule, chain(MgfOf(quantity, at=[t]).head(problem), *links))

    return Derived(value, working) if all(_finite_formula(factor) is not sp.nan for factor in factors) else None


def _finite_formula(mgf: sp.Expr) -> sp.Expr:
    """The one formula of a generating function where it is finite and not constant; nan if it has not just one."""
    pieces = [piece.expr for piece in mgf.args] if isinstance(mgf, sp.Piecewise) else [mgf]
    formulas = [formula for formula in pieces if not formula.is_number]
    return formulas[0] if len(formulas) == 1 else sp.nan
