"""Questions about jointly normal variables, restated in fewer variables or in independent residuals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Spelling, listed, quotient, relation, show
from symprob.derivation.steps import Step, chain, step
from symprob.errors import ImpossibleEvidence
from symprob.exact.constants import is_nonzero
from symprob.exact.logic import all_of, compare, conjuncts
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.continuous.joint.fresh_names import names_for_parts
from symprob.inference.continuous.normal.normal_block import NormalBlock, normal_block_of, tidy_moment
from symprob.inference.continuous.normal.normal_moment_lines import moment_lines
from symprob.inference.rules.model_structure import distributed_as
from symprob.inference.rules.reductions import Reduction
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in


def condition_on_equations(block: NormalBlock, problem: Problem) -> tuple[NormalBlock, list[sp.Basic]] | None:
    """The block given the condition's linear equations, and those; None if one of them may have no variance."""
    equations = []
    for part in conjuncts(problem.condition):
        if isinstance(part, sp.Eq) and block.is_linear(gap := part.lhs - part.rhs) and variables_in(gap):
            if not problem.ranges.sign(block.variance(gap)):
                return None
            block = block.given(gap)
            equations.append(part)
    return block, equations


def gram_schmidt(block: NormalBlock, forms: Sequence[sp.Expr], problem: Problem) -> dict[sp.Expr, sp.Expr] | None:
    """Gram–Schmidt: forms that span the rest, each with its residual; None if the symbols decide which."""
    residual_of: dict[sp.Expr, sp.Expr] = {}
    for form in forms:
        residual = form - sp.Add(*(_regression_slope(block, form, on) * on for on in residual_of.values()))
        variance = block.variance(residual)
        if (sign := problem.ranges.sign(variance)) is None and variance != 0:
            return None
        if sign:
            residual_of[form] = residual
    return residual_of


def _regression_slope(block: NormalBlock, form: sp.Expr, on: sp.Expr) -> sp.Expr:
    return tidy_moment(block.covariance(form, on) / block.variance(on))


def _regression(block: NormalBlock, form: sp.Expr, centred: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """The conditional mean of a form, given how far some uncorrelated forms are from their means."""
    return block.mean(form) + sp.Add(*(_regression_slope(block, form, on) * gap for on, gap in centred.items()))


def normal_law_of(block: NormalBlock, forms: Sequence[sp.Expr]) -> Distribution:
    """The normal or multivariate normal law of linearly independent forms in the block."""
    means = [tidy(block.mean(form)) for form in forms]
    if len(forms) == 1:
        return Normal(means[0], variance=tidy(block.variance(forms[0])))
    return MultivariateNormal(means, [[block.covariance(a, b) for b in forms] for a in forms])


def _with_positive_variances(problem: Problem, targets: Sequence[sp.Basic], block: NormalBlock) -> Problem:
    """The problem, knowing that a combination of variables with a joint density has a positive variance."""
    if not block.matrix.free_symbols:
        return problem
    forms = block.forms(problem.condition, *targets)
    moving = (form for form in forms if any(is_nonzero(form.diff(variable)) for variable in block.variables))
    spreads = (block.variance(form) for form in moving)
    return problem.assuming(*(compare(spread, ">", 0) for spread in spreads if not problem.ranges.sign(spread)))


def reduce_to_linear_forms(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The question in one joint draw of just the linear forms that it uses, given the condition's linear equations.

    It needs a normal block, and something to gain: an equation, fewer variables, or the end of a hierarchy.
    """
    if (before := normal_block_of(problem, *targets)) is None:
        return None
    problem = _with_positive_variances(problem, targets, before)
    if (found := condition_on_equations(before, problem)) is None:
        return None
    block, equations = found
    rest = all_of(part for part in conjuncts(problem.condition) if part not in equations)
    occurring = block.forms(rest, *targets)
    only_fewer = not equations and not any(variable.parents for variable in block.variables)
    if only_fewer and not any(form.is_Add for form in occurring):
        return None
    basis = gram_schmidt(block, occurring, problem)
    if basis is None or (only_fewer and len(basis) == len(block.variables)):
        return None
    forms = list(basis)
    new = draw(normal_law_of(block, forms), names_for_parts(problem, targets, forms)) if forms else ()
    centred: dict[sp.Expr, sp.Expr] = {}  # Each residual less its mean, in the new variables.
    for variable, form in zip(new, forms, strict=True):
        centred[basis[form]] = variable - _regression(block, form, centred)

    def change(form: sp.Expr) -> sp.Expr:
        if form in forms:
            return new[forms.index(form)]
        moved = _regression(block, form, centred)
        return sp.Add(
            tidy_moment(moved.xreplace(dict.fromkeys(new, sp.S.Zero))), *(tidy_moment(moved.diff(v)) * v for v in new)
        )

    def working() -> Iterator[Step]:
        regression = _regression_steps(problem, before, block, equations, forms)
        yield from regression if equations else [_moments_step(problem, block, forms)]
        if new:
            yield _law_step(problem, new, forms, equations)

    if (condition := block.replace_forms(rest, change)) is sp.false:
        raise ImpossibleEvidence(problem.show(problem.condition))
    simpler = replace(problem, condition=condition, supposed=(*problem.supposed, *map(problem.show, equations)))
    return Reduction(simpler, tuple(block.replace_forms(target, change) for target in targets), working)


def _moments_step(problem: Problem, block: NormalBlock, forms: list[sp.Expr]) -> Step:
    """The means and covariances of the forms, with the reason that they are jointly normal."""
    lines = moment_lines(problem.unconditioned, block, forms)
    match forms:
        case [Variable(law=Normal() as law) as child] if child.parents:
            error = Normal(0, variance=law.variance())
            return step("continuous.mean_plus_error", *lines, variable=child, mean=law.mu, law=error)
    are_declared = all(isinstance(form, Variable) and not form.parents for form in forms)
    return step("rules.declared" if are_declared else "continuous.jointly_normal", *lines)


def _law_step(problem: Problem, new: Sequence[Variable], forms: list[sp.Expr], equations: list[sp.Basic]) -> Step:
    """The law of the new variables, after the forms that they stand for."""
    pairs = ((v, problem.show(f)) for v, f in zip(new, forms, strict=True) if v.name != str(f))
    named = [(v, "=", f) for v, f in pairs if not (isinstance(f, Spelling) and f.name == v.written)]
    rule = "continuous.normal_given" if equations else "continuous.normal_law"
    subject = [listed(new, "()")] if len(new) > 1 else named.pop() if named else new
    law = relation(*subject, "~", new[0].law) if equations else distributed_as(problem, new[0].law, *subject)
    return step(rule, *starmap(relation, named), law, condition=all_of(equations))


def _regression_steps(
    problem: Problem, before: NormalBlock, after: NormalBlock, equations: list[sp.Basic], forms: list[sp.Expr]
) -> Iterator[Step]:
    """The conditional moments; for one form given one equation, by the regression formula and then its numbers."""
    prior, given = problem.unconditioned, problem.unconditioned.given(*equations)
    sides = [(e.lhs, e.rhs) if not variables_in(e.rhs) else (e.lhs - e.rhs, sp.S.Zero) for e in equations]
    yield _moments_step(problem, before, [*(side for side, _ in sides), *forms])
    if len(equations) > 1 or len(forms) != 1:
        yield step("continuous.regression_matrix", *moment_lines(given, after, forms))
        return
    (form,), ((seen, value),) = forms, sides
    written = partial(prior.head, "E"), partial(prior.head, "Var"), partial(prior.head, "Cov")
    means, variances = [], []
    for mean, variance, covariance in (written, (before.mean, before.variance, before.covariance)):
        means.append(show(mean(form)) + quotient(covariance(seen, form), variance(seen)) * (show(value) - mean(seen)))
        variances.append(show(variance(form)) - quotient(show(covariance(seen, form)) ** 2, variance(seen)))
    mean_line = chain(given.head("E", form), *means, after.mean(form))
    yield step("continuous.regression", mean_line, chain(given.head("Var", form), *variances, after.variance(form)))


def replace_by_residuals(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The question in independent residuals, of which the first marks the edge of its region.

    It needs a block of two or more normal variables that are correlated or mixed in sums, and no equation given.
    """
    block = normal_block_of(problem, *targets)
    if block is None or len(block.variables) < 2 or problem.condition.has(sp.Eq):
        return None
    forms = block.forms(problem.condition, *targets)
    edges = block.forms(*sp.Tuple(problem.condition, *targets).atoms(Relational, sp.Abs))
    edges += block.edges(problem.condition, *targets)
    if block.matrix.is_diagonal() and not all(form.is_Add for form in (*forms[:1], *edges)):
        return None
    if not (basis := gram_schmidt(block, forms, problem)):
        return None
    parts = [sp.expand(residual) for residual in basis.values()]
    places = names_for_parts(problem, targets, parts)
    new = [draw(normal_law_of(block, [part]), [place])[0] for part, place in zip(parts, places, strict=True)]

    def change(form: sp.Expr) -> sp.Expr:
        slopes = [_regression_slope(block, form, part) for part in parts]
        shift = tidy_moment(
            block.mean(form) - sp.Add(*(s * block.mean(part) for s, part in zip(slopes, parts, strict=True)))
        )
        return sp.Add(shift, *(slope * variable for slope, variable in zip(slopes, new, strict=True)))

    def working() -> Iterator[Step]:
        sides = ((v,) if v.name == str(part) else (v, "=", part) for v, part in zip(new, parts, strict=True))
        lines = [relation(*side, "~", v.law) for side, v in zip(sides, new, strict=True)]
        yield step("continuous.residuals", *lines)

    simpler = replace(problem, condition=block.replace_forms(problem.condition, change))
    return Reduction(simpler, tuple(block.replace_forms(target, change) for target in targets), working)
