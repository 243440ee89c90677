"""Questions about jointly normal variables, restated in fewer variables or in independent residuals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import listed, quotient, relation, show
from symprob.derivation.steps import Chain, Step, chain, step
from symprob.errors import Undefined
from symprob.exact.constants import is_nonzero
from symprob.exact.logic import all_of, compare, conjuncts
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.continuous.naming import stand_ins
from symprob.inference.continuous.normals import Block, block_of, plain
from symprob.inference.rules.structure import Reduction
from symprob.model.problem import Problem
from symprob.model.variables import draw, variables_in


def conditioned(problem: Problem, targets: Sequence[sp.Basic]) -> tuple[Block, Block, list[sp.Basic]] | None:
    """The normal block before and after the linear equations of the condition, and those equations."""
    before = block = block_of(problem.variables(*targets))
    if before is None or block is None:
        return None
    equations = []
    for part in conjuncts(problem.condition):
        if isinstance(part, sp.Eq) and block.is_linear(gap := part.lhs - part.rhs) and variables_in(gap):
            if not problem.ranges.sign(block.covariance(gap, gap)):
                return None
            block = block.given(gap)
            equations.append(part)
    return before, block, equations


def basis_of(block: Block, forms: Sequence[sp.Expr], problem: Problem) -> list[tuple[sp.Expr, sp.Expr]] | None:
    """Forms that span the rest, each with its residual after those before it; None if the symbols decide which."""
    found: list[tuple[sp.Expr, sp.Expr]] = []
    for form in forms:
        residual = form - sp.Add(*(_slope(block, form, earlier) * earlier for _, earlier in found))
        if (sign := problem.ranges.sign(spread := block.covariance(residual, residual))) is None and spread != 0:
            return None
        if sign:
            found.append((form, residual))
    return found


def _slope(block: Block, form: sp.Expr, on: sp.Expr) -> sp.Expr:
    return plain(block.covariance(form, on) / block.covariance(on, on))


def law_of(block: Block, forms: Sequence[sp.Expr]) -> Distribution:
    means = [tidy(block.mean(form)) for form in forms]
    if len(forms) == 1:
        return Normal(means[0], variance=tidy(block.covariance(forms[0], forms[0])))
    return MultivariateNormal(means, [[block.covariance(a, b) for b in forms] for a in forms])


def moments(problem: Problem, block: Block, forms: Sequence[sp.Expr]) -> Iterator[Chain]:
    for place, form in enumerate(forms[:4]):
        yield chain(problem.head("E", form), block.mean(form))
        yield chain(problem.head("Var", form), block.covariance(form, form))
        yield from (chain(problem.head("Cov", other, form), block.covariance(other, form)) for other in forms[:place])


def _with_spreads(problem: Problem, targets: Sequence[sp.Basic]) -> Problem:
    """The problem, knowing that a combination of variables with a joint density has a positive variance."""
    if (block := block_of(problem.variables(*targets))) is None or not block.matrix.free_symbols:
        return problem
    forms = block.forms(problem.condition, *targets)
    moving = (form for form in forms if any(is_nonzero(form.diff(variable)) for variable in block.variables))
    spreads = (block.covariance(form, form) for form in moving)
    facts = [compare(spread, ">", 0) for spread in spreads if not problem.ranges.sign(spread)]
    return replace(problem, ranges=problem.ranges.assuming(*facts))


def fewer_normals(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The question in terms of one joint draw of just the linear forms that it needs, given the equations."""
    problem = _with_spreads(problem, targets)
    if (found := conditioned(problem, targets)) is None:
        return None
    before, block, equations = found
    rest = all_of(part for part in conjuncts(problem.condition) if part not in equations)
    occurring = block.forms(rest, *targets)
    separate = not any(form.is_Add for form in occurring) and not any(v.parents for v in block.variables)
    if (separate and not equations) or (basis := basis_of(block, occurring, problem)) is None:
        return None
    forms = [form for form, _ in basis]
    if not equations and len(forms) == len(block.variables) and not any(v.parents for v in block.variables):
        return None
    new = draw(law_of(block, forms), stand_ins(problem, targets, forms)) if forms else ()
    centred: list[sp.Expr] = []
    for variable, (form, _) in zip(new, basis, strict=True):
        explained = (_slope(block, form, r) * earlier for (_, r), earlier in zip(basis, centred, strict=False))
        centred.append(variable - block.mean(form) - sp.Add(*explained))

    def change(form: sp.Expr) -> sp.Expr:
        if form in forms:
            return new[forms.index(form)]
        moved = block.mean(form) + sp.Add(
            *(_slope(block, form, r) * c for (_, r), c in zip(basis, centred, strict=True))
        )
        return sp.Add(plain(moved.xreplace(dict.fromkeys(new, sp.S.Zero))), *(plain(moved.diff(v)) * v for v in new))

    def working() -> Iterator[Step]:
        if equations:
            yield from _conditioning(problem, before, block, equations, forms)
        else:
            yield step("continuous.jointly_normal", *moments(problem.unconditioned, block, forms))
        if new:
            named = [relation(v, "=", problem.show(f)) for v, f in zip(new, forms, strict=True) if v.name != str(f)]
            rule = "continuous.normal_given" if equations else "continuous.normal_law"
            point = listed(new, "()") if len(new) > 1 else new[0]
            yield step(rule, *named, relation(point, "~", new[0].law), condition=all_of(equations))

    if (condition := block.rewritten(rest, change)) is sp.false:
        raise Undefined("inference.impossible", condition=problem.show(problem.condition))
    simpler = replace(problem, condition=condition, supposed=(*problem.supposed, *map(problem.show, equations)))
    return Reduction(simpler, tuple(block.rewritten(target, change) for target in targets), working)


def _conditioning(
    problem: Problem, before: Block, after: Block, equations: list[sp.Basic], forms: list[sp.Expr]
) -> Iterator[Step]:
    prior, given = problem.unconditioned, problem.unconditioned.given(*equations)
    sides = [(e.lhs, e.rhs) if not variables_in(e.rhs) else (e.lhs - e.rhs, sp.S.Zero) for e in equations]
    yield step("continuous.jointly_normal", *moments(prior, before, [*forms, *(side for side, _ in sides)]))
    if len(equations) > 1 or len(forms) != 1:
        yield step("continuous.regression_matrix", *moments(given, after, forms))
        return
    (form,), ((seen, value),) = forms, sides
    heads = prior.head("E", form), prior.head("Var", form), prior.head("E", seen), prior.head("Var", seen)
    numbers = before.mean(form), before.covariance(form, form), before.mean(seen), before.covariance(seen, seen)
    means, spreads = [], []
    for (mean, variance, centre, spread), shared in (
        (heads, prior.head("Cov", form, seen)),
        (numbers, before.covariance(form, seen)),
    ):
        means.append(show(mean) + quotient(shared, spread) * (show(value) - centre))
        spreads.append(show(variance) - quotient(show(shared) ** 2, spread))
    yield step(
        "continuous.regression",
        chain(given.head("E", form), *means, after.mean(form)),
        chain(given.head("Var", form), *spreads, after.covariance(form, form)),
    )


def residuals(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """The question in independent normal variables, of which the first marks the edge of its region."""
    block = block_of(problem.variables(*targets))
    if block is None or len(block.variables) < 2 or problem.condition.has(sp.Eq):
        return None
    forms = block.forms(problem.condition, *targets)
    edges = block.forms(*sp.Tuple(problem.condition, *targets).atoms(Relational, sp.Abs))
    edges += block.edges(problem.condition, *targets)
    if block.matrix.is_diagonal() and not all(form.is_Add for form in (*forms[:1], *edges)):
        return None
    if not (basis := basis_of(block, forms, problem)):
        return None
    parts = [sp.expand(residual) for _, residual in basis]
    places = stand_ins(problem, targets, parts)
    new = [draw(law_of(block, [part]), [place])[0] for part, place in zip(parts, places, strict=True)]

    def change(form: sp.Expr) -> sp.Expr:
        slopes = [_slope(block, form, part) for part in parts]
        shift = plain(block.mean(form) - sp.Add(*(s * block.mean(part) for s, part in zip(slopes, parts, strict=True))))
        return sp.Add(shift, *(slope * variable for slope, variable in zip(slopes, new, strict=True)))

    def working() -> Iterator[Step]:
        sides = ((v,) if v.name == str(part) else (v, "=", part) for v, part in zip(new, parts, strict=True))
        lines = [relation(*side, "~", v.law) for side, v in zip(sides, new, strict=True)]
        yield step("continuous.residuals", *lines)

    simpler = replace(problem, condition=block.rewritten(problem.condition, change))
    return Reduction(simpler, tuple(block.rewritten(target, change) for target in targets), working)
