"""The limit of a probability about one sum, by standardising the sum as the central limit theorem does."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Name, Value, applied, function, relation, show
from symprob.derivation.steps import Derived, Step, step
from symprob.estimation.convergence.formula_limits import GrowingSymbol
from symprob.estimation.convergence.limit_theorems import Mean, Statistics
from symprob.exact.constants import absolute, is_infinite
from symprob.exact.logic import FLIPPED, INEQUALITIES, all_of, compare, conjuncts
from symprob.exact.tidy import tidy
from symprob.families import Normal
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.open_moments import open_moments
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def by_standardising(problem: Problem, growth: GrowingSymbol, event: sp.Basic) -> Derived[sp.Expr] | None:
    """The limit, if the event puts bounds with finite limits on the standardised sum of one sample."""
    if problem.has_evidence:
        return None
    statistics = Statistics(problem, growth, event)
    if len(statistics.kinds) != 1 or variables_in(statistics.target):
        return None
    ((letter, mean),) = statistics.kinds.items()
    if not isinstance(mean, Mean):
        return None
    centre, variance = (statistics.problem.solve(kind(mean.summand)) for kind in (MeanOf, VarianceOf))
    moments = sp.Tuple(centre.value, variance.value)
    if moments.has(sp.Piecewise, sp.oo, -sp.oo, sp.nan) or open_moments(moments):
        return None
    if growth.ranges.sign(variance.value) != 1:
        return None
    (normal,) = draw(Normal.of(0, 1), [(unused_letter(problem, (event,), "ZWVU"), None)])
    spread = tidy(sp.sqrt(variance.value), growth.ranges) * sp.sqrt(mean.size)
    in_score = {letter: centre.value + spread * normal / mean.size}
    bounds = [_bound_on(normal, part, in_score, growth) for part in conjuncts(statistics.target)]
    limits = [(bound[0], bound[1], growth.limit(bound[2])) for bound in bounds if bound]
    if len(limits) < len(bounds) or any(is_infinite(end) for *_, end in limits):
        return None
    limiting = all_of(compare(*limit) for limit in limits)
    found = statistics.problem.solve(ProbabilityOf(limiting))

    def working() -> Iterator[Step | Derived[Any]]:
        score = Name(normal.stem, show(growth.n))
        deviation = mean.total - mean.size * centre.value if centre.value != 0 else mean.total
        standardised = deviation / function("sqrt", mean.size * variance.value)
        yield from statistics.copies_steps(mean)
        yield from (centre, variance)
        line = relation(score, "=", standardised, "in_distribution", normal, "~", normal.law)
        yield step("convergence.central_limit", line)
        rewritten = applied("P", Value(all_of(compare(*bound) for bound in bounds if bound), {normal: score}))
        line = relation(applied("P", problem.show(event)), "=", rewritten, "to", applied("P", limiting))
        yield from (step("convergence.standardised_event", line, score=score), found)

    return Derived(found.value, working)


def _bound_on(
    score: sp.Symbol, condition: sp.Basic, values: dict[sp.Symbol, sp.Expr], growth: GrowingSymbol
) -> tuple[sp.Expr, str, sp.Expr] | None:
    """An inequality as an upper or lower bound on the score or on its modulus, if it is one at every size."""
    if not isinstance(condition, INEQUALITIES):
        return None
    gap = (condition.lhs - condition.rhs).xreplace(values)
    modulus = sp.Dummy(nonnegative=True)
    for node in gap.atoms(sp.Abs):
        scale = tidy(node.args[0].diff(score), growth.ranges)
        if sp.expand(node.args[0] - scale * score) == 0 and (sign := growth.ranges.sign(scale)):
            gap = gap.xreplace({node: sign * scale * modulus})
    x = modulus if gap.has(modulus) else score
    slope, rest = gap.diff(x), gap.xreplace({x: sp.S.Zero})
    if sp.Tuple(slope, rest).has(score, modulus) or not (sign := growth.ranges.sign(slope)):
        return None
    bound = tidy(sp.expand(-rest / slope), growth.ranges)
    return (
        absolute(score) if x == modulus else score,
        condition.rel_op if sign > 0 else FLIPPED[condition.rel_op],
        bound,
    )
