"""The generating function of a linear combination of independent variables."""

from collections import Counter
from collections.abc import Iterator, Mapping

import sympy as sp

from symprob.derivation.formula import Formula, filled_in, product
from symprob.derivation.steps import Derived, Step, chain, derived_by, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import all_of, compare, conjuncts, negation, without_redundant
from symprob.families.discrete import DiscreteFamily
from symprob.families.distribution import Family
from symprob.inference.rules.linear_combinations import linear_form
from symprob.inference.rules.model_structure import are_independent
from symprob.model.moment_questions import (
    MeanOf,
    MgfOf,
    as_range_of,
    finite_formula,
    finite_piece,
    in_rising_powers,
    where_finite,
)
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, variables_in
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
    own = {variable: problem.solve(kind(variable, at=[t])) for variable in points}
    if any(finite_formula(found.value) is sp.nan for found in own.values()):
        return None
    base, shift = sp.exp(t) if kind is MgfOf else t, sp.Add(*constants)
    term, factor = (sp.exp(t * part) if kind is MgfOf else t**part for part in (quantity, shift))
    means = {v: own[v].value.xreplace({t: at}) for v, at in points.items()}
    alternating = [means[v] for v in points if weights[v].is_odd and _takes_both_parities(v, problem.ranges)]
    value = _product_of_means(base, [factor, *means.values()], alternating, problem.ranges) if len(own) > 1 else None
    if value is None:
        value = problem.solve(MeanOf(term)).value

    def working() -> Iterator[Step | Derived[sp.Expr]]:
        yield from _each_function(problem, question, own)
        lead, definition = [factor] if constants else [], "inference.mgf" if kind is MgfOf else "moments.pgf"
        general = product([*lead, *(kind(v, at=[at]).head(problem) for v, at in points.items())])
        counts = Counter((finite_formula(own[v].value), at) for v, at in points.items())
        factors = [_with_argument(formula, t, at, times) for (formula, at), times in counts.items()]
        parts = [formula for formula, _ in counts]
        is_result = set(points.values()) == {t} and {*lead, *parts} == set(sp.Mul.make_args(finite_formula(value)))
        links = problem.head("E", term), general, *([] if is_result else [product([*lead, *factors])])
        of_sum = "rules.mgf_of_sum" if kind is MgfOf else "rules.pgf_of_sum"
        yield step(
            of_sum if len(own) > 1 else definition, chain(question.head(problem), *links, where_finite(value, t))
        )

    return Derived(value, working)


def _with_argument(formula: sp.Expr, t: sp.Symbol, argument: sp.Expr, power: int) -> Formula:
    is_evident = formula.is_Add or argument in (t, -t)
    written = in_rising_powers(formula.xreplace({t: argument})) if is_evident else filled_in(formula, {t: argument})
    return written if power == 1 else written**power


def _each_function(
    problem: Problem, question: Question[sp.Expr], own: Mapping[Variable, Derived[sp.Expr]]
) -> Iterator[Step | Derived[sp.Expr]]:
    """Each variable's function, which is worked out only for the first of a law or of a family."""
    heads = {x: question.with_parts((x, *question.points)).head(problem) for x in own}
    for place, (x, found) in enumerate(own.items()):
        earlier, result = list(own)[:place], where_finite(found.value, *question.points)
        if first := next((other for other in earlier if other.law == x.law), None):
            said = step("rules.same_law", chain(heads[x], heads[first], result), first=first, second=x)
            yield derived_by(found.value, [said])
        elif isinstance(x.law, Family) and found.steps[1:] and any(type(other.law) is type(x.law) for other in earlier):
            yield derived_by(found.value, [step("finite.same_way", chain(heads[x], result))])
        else:
            yield found


def _takes_both_parities(variable: Variable, ranges: Assumptions) -> bool:
    return isinstance(variable.law, DiscreteFamily) and ranges.sign(variable.law.variance()) == 1


def _product_of_means(
    base: sp.Expr, means: list[sp.Expr], alternating: list[sp.Expr], ranges: Assumptions
) -> sp.Expr | None:
    """The mean of a product of independent powers of the base, which converges absolutely only if each mean does.

    The `alternating` means are those of powers that take both signs where the base is negative.
    """
    pieces = [piece for mean in means if (piece := finite_piece(mean))]
    entire = [mean for mean in means if not mean.has(sp.Piecewise) and is_finite_throughout(mean)]
    formula = sp.powsimp(sp.Mul(*entire, *(formula for formula, _ in pieces)), combine="exp")
    if len(pieces + entire) < len(means):
        return None
    if not pieces:
        return formula if formula.is_polynomial(*base.free_symbols) else None
    positive = sp.true if ranges.holds(compare(base, ">", 0)) else compare(base, ">", 0)

    def is_signed_infinity(mean: sp.Expr) -> bool:
        return positive is not sp.true and ranges.assuming(negation(positive)).refined(mean).has(sp.oo, -sp.oo)

    # At a negative base, terms of one sign may have an infinite sum, which a factor of both signs leaves undefined.
    if any(map(is_signed_infinity, means)) and all(map(is_signed_infinity, alternating)):
        return None
    every = conjuncts(all_of(as_range_of(*base.free_symbols, within) for _, within in pieces))
    bounds = without_redundant(every, lambda bound, others: ranges.assuming(*others).holds(bound))
    return sp.Piecewise((formula, all_of(bounds)), (sp.oo, positive), (sp.nan, True))
