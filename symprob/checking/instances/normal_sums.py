"""One variable in place of a long sum of independent normal ones, which a quick simulation would measure coarsely."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprob.exact.logic import substituted
from symprob.families.whole_line import Normal
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.checking import FEWEST_NORMAL_TERMS_MERGED


def with_normal_sum_merged(problem: Problem, targets: Sequence[sp.Basic]) -> tuple[Problem, Sequence[sp.Basic]]:
    """The same question in fewer variables, if those of its longest normal sum occur only through that sum."""
    whole = sp.Tuple(problem.condition, *targets)
    parents = {parent for variable in problem.variables(*targets) for parent in variable.parents}
    leaves = {x for x in variables_in(whole) if isinstance(x.law, Normal) and not x.law.free_symbols} - parents
    if problem.samples or problem.facts or len(leaves) < FEWEST_NORMAL_TERMS_MERGED:
        return problem, targets
    weights = max((_weights(node, leaves) for node in sp.ordered(whole.atoms(sp.Add))), key=len, default={})
    if len(weights) < FEWEST_NORMAL_TERMS_MERGED:
        return problem, targets
    mean = sp.Add(*(weight * x.law.mean() for x, weight in weights.items()))
    variance = sp.Add(*(weight**2 * x.law.variance() for x, weight in weights.items()))
    first, *others = weights
    (total,) = draw(Normal.of(mean, sp.sqrt(variance)), [(first.stem, first.subscript)])
    rest = sp.Add(*(weights[x] * x for x in others))
    merged = substituted(whole, {first: (total - rest) / weights[first]})
    return (problem, targets) if merged.has(*others) else (replace(problem, condition=merged[0]), merged[1:])


def _weights(node: sp.Add, leaves: set[Variable]) -> dict[Variable, sp.Rational]:
    terms = (term.as_coeff_Mul() for term in node.args)
    return {x: weight for weight, x in terms if x in leaves}
