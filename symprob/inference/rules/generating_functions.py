"""The generating function of a linear combination of independent variables."""

from collections.abc import Iterator
from functools import partial

import sympy as sp

from symprob.derivation.formula import product
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import by_pieces, is_finite_throughout
from symprob.exact.logic import compare
from symprob.inference.rules.linear_combinations import linear_form
from symprob.inference.rules.model_structure import are_independent
from symprob.model.moment_questions import MeanOf, MgfOf, finite_formula, where_finite
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import variables_in
from symprob.thresholds.rules import MOST_SUMMANDS_IN_FULL


def of_combination(problem: Problem, question: Question[sp.Expr]) -> Derived[sp.Expr] | None:
    """M(t) = e^(ct) M_X(at) M_Y(bt) for aX + bY + c, and likewise G(s). It needs a few independent variables."""
    (quantity,), (t,), kind = question.targets, question.points, type(question)
    weights, constants = linear_form(quantity)
    if problem.has_evidence or not t.is_Symbol or not quantity.args or variables_in(*constants):
        return None
    if len(weights) > MOST_SUMMANDS_IN_FULL or not are_independent([*weights]) or any(v.parents for v in weights):
        return None
    points = {v: weights[v] * t if kind is MgfOf else t ** weights[v] for v in variables_in(*weights)}
    own = [problem.solve(kind(variable, at=[t])) for variable in points]
    formulas = [finite_formula(found.value).xreplace({t: at}) for found, at in zip(own, points.values(), strict=True)]
    if sp.nan in formulas:
        return None
    term, factor = (sp.exp(t * part) if kind is MgfOf else t**part for part in (quantity, sp.Add(*constants)))
    try:
        value = problem.solve(MeanOf(term)).value
    except Unsolved:
        if kind is not MgfOf and not all(weight.is_Integer and weight > 0 for weight in weights.values()):
            raise
        factors = [found.value.xreplace({t: at}) for found, at in zip(own, points.values(), strict=True)]
        base = sp.exp(t) if kind is MgfOf else t
        value = by_pieces(partial(_product_of_means, base), [factor, *factors], problem.ranges)

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        yield from own
        shift, definition = [factor] if constants else [], "inference.mgf" if kind is MgfOf else "moments.pgf"
        general = product([*shift, *(kind(v, at=[at]).head(problem) for v, at in points.items())])
        links = problem.head("E", term), general, product([*shift, *formulas]), where_finite(value)
        yield step("rules.mgf_of_sum" if own[1:] else definition, chain(question.head(problem), *links))

    return Derived(value, working)


def _product_of_means(base: sp.Expr, means: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    """The mean of a product of independent powers of the base, which converges absolutely only if each mean does."""
    if all(map(is_finite_throughout, means)):
        return sp.Mul(*means)
    if sp.nan in means:
        return sp.nan
    if ranges.holds(compare(base, ">", 0)):
        return sp.oo
    raise Unsolved("inference.no_method")
