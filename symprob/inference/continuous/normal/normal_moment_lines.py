"""The lines that work out the means and covariances of linear forms in jointly normal variables."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product

import sympy as sp

from symprob.derivation.formula import Applied, Formula, function, show
from symprob.derivation.steps import Chain, Line, chain
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.continuous.normal.normal_block import NormalBlock
from symprob.inference.rules.linear_combinations import linear_form, linearity_step
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in
from symprob.thresholds.rules import MOST_CORRELATED_TERMS
from symprob.thresholds.sums_and_integrals import MOST_WORKED


def moment_lines(problem: Problem, block: NormalBlock, forms: Sequence[sp.Expr]) -> list[Line]:
    """The lines that give the means, variances and covariances of the first few forms."""
    forms = forms[:MOST_WORKED]
    lines: list[Line] = []
    for place, form in enumerate(forms):
        (weights, rest), head = linear_form(form), problem.head("E", form)
        terms = sorted(weights, key=block.variables.index)
        means = [(problem.head("E", v), block.mean(v)) for v in terms] if _is_worked(problem, form) else []
        lines.append(_combined(head, [*(weights[v] for v in terms), *rest], means, block.mean(form)))
        lines += (line for other in (form, *forms[:place]) for line in covariance_lines(problem, block, other, form))
    return list(dict.fromkeys(lines))


def covariance_lines(problem: Problem, block: NormalBlock, first: sp.Expr, second: sp.Expr) -> list[Line]:
    """The covariance of two forms, after that of any pair of their variables whose law states a correlation."""
    pairs = [] if problem.has_evidence else combinations(variables_in(first, second)[:MOST_CORRELATED_TERMS], 2)
    stated: list[Line] = [line for pair in pairs if (line := covariance_by_correlation(problem, *pair))]
    if _is_worked(problem, first, second):
        return [*stated, _bilinear_line(problem, block, first, second)]
    if first == second and isinstance(first, Variable) and isinstance(first.law, Normal) and first.parents:
        # The variable is its mean plus an independent error.
        centre, noise = first.law.mu, first.law.variance()
        links = problem.head("Var", centre) + noise, show(block.variance(centre)) + noise
        return [chain(problem.head("Var", first), *links, block.variance(first))]
    is_stated = stated and not (first.args or second.args)
    return stated if is_stated else [chain(_covariance_head(problem, first, second), block.covariance(first, second))]


def _is_worked(problem: Problem, *forms: sp.Expr) -> bool:
    """Whether these are combinations of a few variables whose own moments can be read from the model."""
    variables = variables_in(*forms)
    is_plain = len(variables) <= MOST_CORRELATED_TERMS and not any(variable.parents for variable in variables)
    return is_plain and not problem.has_evidence and any(form.args for form in forms)


def covariance_by_correlation(problem: Problem, first: Variable, second: sp.Expr) -> Chain | None:
    """Cov = ρσ₁σ₂, for the two components of a normal pair that was typed with its correlation."""
    law, typed = first.law, first.law.written
    if not isinstance(law, MultivariateNormal) or {first, second} != set(first.siblings):
        return None
    if not isinstance(typed, Applied) or len(typed.arguments) != 5:
        return None
    *_, one, other, correlation = typed.arguments
    general = problem.head("Corr", first, second) * function(
        "sqrt", problem.head("Var", first) * problem.head("Var", second)
    )
    deviations = [sp.sqrt(law.covariance[place, place]) for place in (0, 1)]
    if not all(deviation.is_Rational for deviation in deviations):
        deviations = [function("sqrt", one), function("sqrt", other)]
    numbers = correlation * deviations[0] * deviations[1]
    return chain(problem.head("Cov", first, second), general, numbers, law.covariance[0, 1])


def _covariance_head(problem: Problem, first: sp.Expr, second: sp.Expr) -> Formula:
    return problem.head("Var", first) if first == second else problem.head("Cov", first, second)


def _bilinear_line(problem: Problem, block: NormalBlock, first: sp.Expr, second: sp.Expr) -> Line:
    """The covariance of two forms from those of their variables, less any that are 0."""
    weights: dict[tuple[Variable, ...], sp.Expr] = defaultdict(int)
    for (a, left), (b, right) in product(linear_form(first)[0].items(), linear_form(second)[0].items()):
        weights[tuple(sorted((a, b), key=block.variables.index))] += left * right
    pairs = [pair for pair, weight in weights.items() if weight != 0 and block.covariance(*pair) != 0]
    pairs.sort(key=lambda pair: (pair[0] != pair[1], *map(block.variables.index, pair)))
    moments = [(_covariance_head(problem, *pair), block.covariance(*pair)) for pair in pairs]
    head = _covariance_head(problem, first, second)
    return _combined(head, [weights[pair] for pair in pairs], moments, block.covariance(first, second))


def _combined(head: Formula, weights: list[sp.Expr], moments: list[tuple[Formula, sp.Expr]], value: sp.Expr) -> Line:
    return linearity_step("", head, weights, moments, value).lines[0] if moments else chain(head, value)
