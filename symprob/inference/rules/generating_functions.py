"""The generating function of a linear combination of independent variables."""

from collections.abc import Iterator

import sympy as sp

from symprob.derivation.formula import product
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import all_of, compare, conjuncts, negation, without_redundant
from symprob.inference.rules.linear_combinations import linear_form
from symprob.inference.rules.model_structure import are_independent
from symprob.model.moment_questions import MeanOf, MgfOf, finite_formula, finite_piece, in_rising_powers, where_finite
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
    factors = [found.value.xreplace({t: at}) for found, at in zip(own, points.values(), strict=True)]
    value = (
        _product_of_means(sp.exp(t) if kind is MgfOf else t, [factor, *factors], problem.ranges) if own[1:] else None
    )
    if value is None:
        value = problem.solve(MeanOf(term)).value

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        yield from own
        shift, definition = [factor] if constants else [], "inference.mgf" if kind is MgfOf else "moments.pgf"
        general = product([*shift, *(kind(v, at=[at]).head(problem) for v, at in points.items())])
        links = (
            problem.head("E", term),
            general,
            product([*shift, *map(in_rising_powers, formulas)]),
            where_finite(value, t),
        )
        of_sum = "rules.mgf_of_sum" if kind is MgfOf else "rules.pgf_of_sum"
        yield step(of_sum if own[1:] else definition, chain(question.head(problem), *links))

    return Derived(value, working)


def _product_of_means(base: sp.Expr, means: list[sp.Expr], ranges: Assumptions) -> sp.Expr | None:
    """The mean of a product of independent powers of the base, which converges absolutely only if each mean does."""
    pieces = [piece for mean in means if (piece := finite_piece(mean))]
    entire = [mean for mean in means if not mean.has(sp.Piecewise) and is_finite_throughout(mean)]
    positive = sp.true if ranges.holds(compare(base, ">", 0)) else compare(base, ">", 0)
    # At a negative base, terms of one sign may have an infinite sum, whose sign the other factors would decide.
    at_negative = () if positive is sp.true else (ranges.assuming(negation(positive)).refined(mean) for mean in means)
    if not pieces or len(pieces + entire) < len(means) or any(mean.has(sp.oo, -sp.oo) for mean in at_negative):
        return None
    every = conjuncts(all_of(within for _, within in pieces))
    bounds = without_redundant(every, lambda bound, others: ranges.assuming(*others).holds(bound))
    formula = sp.powsimp(sp.Mul(*entire, *(formula for formula, _ in pieces)), combine="exp")
    return sp.Piecewise((formula, all_of(bounds)), (sp.oo, positive), (sp.nan, True))
