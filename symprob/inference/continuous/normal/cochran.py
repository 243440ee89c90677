"""Sums of squares of normal variables that are chi-squared: by definition, or by Cochran's theorem."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import (
    Formula,
    Name,
    Power,
    Quotient,
    Spelling,
    abridged,
    listed,
    relation,
    show,
    sum_over_sample,
    total,
)
from symprob.derivation.steps import Step, step
from symprob.exact.degrees import degree_bound
from symprob.exact.logic import substituted
from symprob.exact.tidy import tidy
from symprob.families.half_line import ChiSquared
from symprob.families.whole_line import Normal
from symprob.inference.continuous.joint.fresh_names import names_for_parts
from symprob.inference.continuous.normal.normal_block import NormalBlock, normal_block_of, tidy_moment
from symprob.inference.rules.reductions import Reduction, by_substitution
from symprob.model.problem import Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.rules import MOST_NORMAL_TERMS_EXPANDED


def _quadratic_subexpressions(node: sp.Basic, block: NormalBlock) -> Iterator[tuple[sp.Expr, sp.Poly]]:
    """The greatest subexpressions that are of degree at most 2 in the block, and have no other variable."""
    mentioned = variables_in(node)
    if block.members.isdisjoint(mentioned):
        return
    if (
        isinstance(node, sp.Expr)
        and block.members.issuperset(mentioned)
        and degree_bound(node, *mentioned) in (0, 1, 2)
    ):
        yield node, sp.Poly(node, *block.variables)
    else:
        yield from (found for part in node.args for found in _quadratic_subexpressions(part, block))


def _matrix_and_gradient(polynomial: sp.Poly, block: NormalBlock) -> tuple[sp.Matrix, sp.Matrix]:
    """The matrix of the quadratic terms, and the gradient at the mean."""
    size = len(block.variables)
    matrix, gradient = sp.zeros(size), sp.zeros(size, 1)
    for powers, coefficient in polynomial.terms():
        places = [place for place, power in enumerate(powers) for _ in range(power)]
        if len(places) == 2:
            matrix[places[0], places[1]] += coefficient / 2
            matrix[places[1], places[0]] += coefficient / 2
        elif places:
            gradient[places[0]] = coefficient
    return matrix, (gradient + 2 * matrix * block.means).applyfunc(tidy_moment)


def _vanishes(matrix: sp.Matrix) -> bool:
    return all(tidy_moment(entry) == 0 for entry in matrix)


def is_long_to_expand(problem: Problem, question: Question[Any]) -> bool:
    """Whether a moment is of more than the second degree in a whole sample, as those of X̄ with S² are."""
    variables = variables_in(*question.targets)
    is_long = len(variables) > MOST_NORMAL_TERMS_EXPANDED and all(isinstance(x.law, Normal) for x in variables)
    return is_long and degree_bound(sp.Mul(*question.targets), *variables) not in (0, 1, 2)


def replace_by_chi_squared(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """A quadratic form in two or more normal variables becomes a multiple of a chi-squared variable.

    With matrix A and covariance Σ, it needs the form to be centred, AΣ to be a multiple of a projection, and every
    other form in the question to be independent of it (Craig's theorem).
    """
    block = normal_block_of(problem, *targets)
    whole = sp.Tuple(problem.condition, *targets)
    if block is None or len(block.variables) < 2 or not any(power.exp == 2 for power in whole.atoms(sp.Pow)):
        return None
    found = {
        node: _matrix_and_gradient(polynomial, block) for node, polynomial in _quadratic_subexpressions(whole, block)
    }
    for node, (matrix, gradient) in sorted(found.items(), key=lambda item: variables_in(item[0])[0].serial):
        shape = matrix * block.matrix
        trace = tidy_moment(shape.trace())
        if len(variables_in(node)) < 2 or not _vanishes(gradient) or not problem.ranges.sign(trace):
            continue
        square = shape * shape
        scale = tidy_moment(square.trace() / trace)
        others = (part for other, parts in found.items() if other != node for part in parts)
        if _vanishes(square - scale * shape) and all(_vanishes(shape * part) for part in others):
            return _as_chi_squared(problem, targets, block, node, scale, tidy_moment(trace / scale))
    return None


def _independent_scores(block: NormalBlock, squares: sp.Expr, degrees: sp.Expr) -> list[Formula]:
    """The standardised bases of the squares, if there is one for each degree of freedom and they are uncorrelated."""
    powers = [term.as_independent(*block.variables)[1] for term in sp.Add.make_args(sp.expand_mul(squares, deep=False))]
    forms = [power.base for power in powers if power.is_Pow and power.exp == 2 and block.is_linear(power.base)]
    if not len(forms) == len(powers) == degrees:
        return []
    forms.sort(key=lambda form: variables_in(form)[0].serial)
    weights = sp.Matrix.hstack(*map(block.weights, forms))
    covariances = (weights.T * block.matrix * weights).applyfunc(tidy_moment)
    if not covariances.is_diagonal():
        return []
    spreads = [tidy(sp.sqrt(variance)) for variance in covariances.diagonal()]
    return [show(form) if spread == 1 else show(form) / spread for form, spread in zip(forms, spreads, strict=True)]


def _is_about_sample_mean(squares: sp.Expr) -> bool:
    """Whether this is Σ(Xᵢ − X̄)²/σ², for independent variables with one normal law."""
    sample = variables_in(squares)
    law = sample[0].law
    if not isinstance(law, Normal) or any(variable.law != law or variable.parents for variable in sample):
        return False
    deviations = sp.Add(*(variable**2 for variable in sample)) - sp.Add(*sample) ** 2 / len(sample)
    return bool(sp.expand(squares - deviations / law.sigma**2) == 0)


def _sample_variance(sample: Sequence[Variable]) -> sp.Expr:
    mean = sp.Add(*sample) / len(sample)
    return sp.Add(*((x - mean) ** 2 for x in sample)) / (len(sample) - 1)


def _written_deviations(problem: Problem, sample: Sequence[Variable]) -> Formula:
    """Σ(Xᵢ − X̄)²/σ², or (n − 1)S²/σ² if the question names the sample variance."""
    size, mean = len(sample), sp.Add(*sample) / len(sample)
    if isinstance(named := problem.names.get(_sample_variance(sample)), Spelling | Power):
        squares = show(size - 1) * named
    elif all((x.stem, x.index) == (sample[0].stem, k) for k, x in enumerate(sample, 1)):
        term = Name(sample[0].stem, Name("i")) - problem.show(mean)
        squares = sum_over_sample(term**2, size)
    else:
        squares = total(abridged((show(x) - problem.show(mean)) ** 2 for x in sample))
    sigma = sample[0].law.parameters[1]
    return squares if sigma == 1 else squares / sigma**2


def _as_chi_squared(
    problem: Problem, targets: tuple[sp.Basic, ...], block: NormalBlock, node: sp.Expr, scale: sp.Expr, degrees: sp.Expr
) -> Reduction:
    least = block.mean(node)
    standard = (node - least) / scale
    (variable,) = draw(ChiSquared.of(degrees), names_for_parts(problem, targets, [standard], "VWQ"))

    def working() -> Iterator[Step]:
        written = problem.show(node) if least == 0 else problem.show(node) - least
        line = relation(variable, "=", written if scale == 1 else written / scale, "~", variable.law)
        if scores := _independent_scores(block, node - least, degrees):
            squares = total(abridged(score**2 for score in scores))
            line = relation(variable, "=", squares, "~", variable.law)
            yield step("continuous.sum_of_squares", line, scores=listed(abridged(scores)))
        elif _is_about_sample_mean(standard):
            line = relation(variable, "=", _written_deviations(problem, variables_in(node)), "~", variable.law)
            rest = substituted(sp.Tuple(problem.condition, *targets), {node: variable})
            is_with_mean = not set(variables_in(rest)).isdisjoint(variables_in(node))
            key = "continuous.sample_squares" if is_with_mean else "continuous.sample_variance_law"
            yield step(key, line, size=degrees + 1)
        else:
            yield step("continuous.chi_squared", line, degrees=degrees)

    value = scale * variable + least
    # An event is solved for the new variable from the form in which it was asked.
    if value != variable:
        events = {
            substituted(event, {node: value}): problem.show(event)
            for event in targets
            if isinstance(event, sp.Rel | sp.And | sp.Or)
        }
        problem = replace(problem, names={**problem.names, **events})
    sample = variables_in(node)
    if (deviation := problem.names.get(sp.sqrt(_sample_variance(sample)))) and _is_about_sample_mean(standard):
        ratio = Quotient(deviation, show(sample[0].law.parameters[1]))
        problem = replace(problem, names={**problem.names, sp.sqrt(variable / degrees): ratio})
    # A part of the question that is asked alone must not give the letter to another sample's squares.
    problem = replace(problem, taken_letters=(*problem.taken_letters, variable.stem))
    return by_substitution(problem, targets, {node: value}, working)
