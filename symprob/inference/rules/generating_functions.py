"""The generating function of a linear combination of independent variables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import sympy as sp

from symprob.derivation.formula import Formula, filled_in, listed, product
from symprob.derivation.steps import Derived, Shortcut, Step, chain, derived_by, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import all_of, compare, conjuncts, negation, without_redundant
from symprob.families.discrete import DiscreteFamily
from symprob.inference.rules.linear_combinations import linear_form
from symprob.inference.rules.model_structure import are_independent
from symprob.inference.rules.moment_identities import as_answered
from symprob.model.moment_questions import (
    GeneratingFunctionOf,
    MeanOf,
    MgfOf,
    as_range_of,
    finite_formula,
    finite_piece,
    in_rising_powers,
    where_finite,
)
from symprob.model.problem import Problem
from symprob.model.variables import Variable, has_finite_support, variables_in
from symprob.thresholds.rules import MOST_SUMMANDS_IN_FULL


def of_combination(problem: Problem, question: GeneratingFunctionOf) -> Derived[sp.Expr] | None:
    """M(t) = e^(ct) M_X(at) M_Y(bt) for aX + bY + c, and likewise G(s). It needs a few independent variables."""
    (quantity,), (t,), kind = question.targets, question.points, type(question)
    weights, constants = linear_form(quantity)
    if problem.has_evidence or not t.is_Symbol or not quantity.args or variables_in(*constants):
        return None
    if len(weights) > MOST_SUMMANDS_IN_FULL or not are_independent([*weights]) or any(v.parents for v in weights):
        return None
    points = {v: weights[v] * t if kind is MgfOf else t ** weights[v] for v in variables_in(*weights)}
    own = {variable: problem.solve(kind(variable, at=[t])) for variable in points}
    if any(finite_formula(found.value) is sp.nan for found in own.values()):
        return None
    means = {v: own[v].value.xreplace({t: at}) for v, at in points.items()}
    lead = [question.power(sp.Add(*constants))] if constants else []
    is_entire = (has_finite_support(v.law) or not (len(own) > 1 or means[v].has(sp.Piecewise)) for v in own)
    if all(is_entire) and (kind is MgfOf or min(weights.values()) > 0):
        value = sp.powsimp(sp.Mul(*lead, *means.values()), combine="exp")
        if sum(factor.is_Add for factor in sp.Mul.make_args(value)) == len(own) > 1 and value.free_symbols == {t}:
            # Two tables give a table, whose probabilities are the coefficients.
            value = sp.powsimp(sp.expand_mul(value), combine="exp")
    elif len(own) == 1 or (value := _product_of_means(question, lead, means, problem.ranges)) is None:
        value = problem.solve(MeanOf(question.power(quantity))).value

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        yield from _each_function(problem, question, own)
        general = product([*lead, *(kind(v, at=[at]).head(problem) for v, at in points.items())])
        counts = Counter((finite_formula(own[v].value), at) for v, at in points.items())
        factors = [_with_argument(formula, t, at, times) for (formula, at), times in counts.items()]
        is_result = {(part, t) for part in sp.Mul.make_args(finite_formula(value))} == counts.keys()
        links = problem.head("E", question.power(quantity)), general, *([] if is_result else [product(lead + factors)])
        of_sum = "rules.mgf_of_sum" if kind is MgfOf else "rules.pgf_of_sum"
        line = chain(question.head(problem), *links, where_finite(value, t))
        yield step(of_sum if len(own) > 1 else question.sentence, line)

    return Derived(value, working)


def _with_argument(formula: sp.Expr, t: sp.Symbol, argument: sp.Expr, power: int) -> Formula:
    is_evident = formula.as_base_exp()[0].is_Add or argument.is_Pow or argument in (t, -t)
    written = in_rising_powers(formula.xreplace({t: argument})) if is_evident else filled_in(formula, {t: argument})
    return written if power == 1 else written**power


def _each_function(
    problem: Problem, question: GeneratingFunctionOf, own: Mapping[Variable, Derived[sp.Expr]]
) -> Iterator[Step | Derived[sp.Expr]]:
    """Each variable's function, which is worked out only for the first of a law or of a family."""
    asked = {x: question.with_parts((x, *question.points)) for x in own}
    heads = {x: asked[x].head(problem) for x in own}
    for law in dict.fromkeys(x.law for x in own):
        x, *copies = (y for y in own if y.law == law)
        found, first_of_family = own[x], next(y for y in own if type(y.law) is type(law))
        if isinstance(law, DiscreteFamily) and found.steps[1:] and x != first_of_family:
            line = chain(heads[x], where_finite(found.value, *question.points))
            found = derived_by(found.value, [step("finite.same_way", line)])
        recalled = Shortcut(heads[x], partial(as_answered, problem, asked[x]), lambda value: [Derived(value)])
        yield replace(found, shortcuts=partial(list, [recalled]))
        if copies:
            line = chain(*(heads[y] for y in (*copies, x)))
            yield step("rules.same_law", line, first=x, second=listed(copies))


def _product_of_means(
    question: GeneratingFunctionOf, lead: list[sp.Expr], means: Mapping[Variable, sp.Expr], ranges: Assumptions
) -> sp.Expr | None:
    """The mean of a product of independent powers, which converges absolutely only if each mean does."""
    factors, (weights, _) = [*lead, *means.values()], linear_form(*question.targets)
    pieces = [piece for mean in factors if (piece := finite_piece(mean))]
    entire = [mean for mean in factors if not mean.has(sp.Piecewise) and is_finite_throughout(mean)]
    if not pieces or len(pieces + entire) < len(factors):
        return None
    base = question.power(sp.S.One)
    positive = sp.true if ranges.holds(compare(base, ">", 0)) else compare(base, ">", 0)

    def is_signed_infinity(mean: sp.Expr) -> bool:
        return positive is not sp.true and ranges.assuming(negation(positive)).refined(mean).has(sp.oo, -sp.oo)

    # At a negative base, terms of one sign may have an infinite sum, which a factor of both signs leaves undefined.
    odd = (x for x in means if weights[x].is_odd and isinstance(x.law, DiscreteFamily))
    alternating = (means[x] for x in odd if ranges.sign(x.law.variance()) == 1)
    if any(map(is_signed_infinity, factors)) and all(map(is_signed_infinity, alternating)):
        return None
    every = conjuncts(as_range_of(question.points[0], all_of(within for _, within in pieces)))
    bounds = without_redundant(every, lambda bound, others: ranges.assuming(*others).holds(bound))
    formula = sp.powsimp(sp.Mul(*entire, *(formula for formula, _ in pieces)), combine="exp")
    return sp.Piecewise((formula, all_of(bounds)), (sp.oo, positive), (sp.nan, True))
