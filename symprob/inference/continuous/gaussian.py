"""What the means and covariances of jointly normal variables answer at once."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import function, listed, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.logic import compare, conjuncts, substituted
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.vectors import MultivariateNormal
from symprob.inference.continuous.normals import Block, block_of, plain
from symprob.inference.continuous.regression import basis_of, conditioned, law_of, moments
from symprob.inference.independence import independent_where_zero
from symprob.model.problem import Problem
from symprob.model.variables import Variable, variables_in


def _of_linear(problem: Problem, quantities: Sequence[sp.Basic]) -> Block | None:
    """The block, if the quantities are linear in it and the condition is only linear equations."""
    found = conditioned(problem, quantities)
    if found is None or len(found[2]) < len(conjuncts(problem.condition)):
        return None
    return found[1] if all(map(found[1].is_linear, quantities)) else None


def covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """An entry of the covariance matrix, for two components of one draw of which nothing more is known."""
    if problem.condition is not sp.true or not isinstance(first, Variable) or first.parents:
        return None
    if not isinstance(first.law, MultivariateNormal) or second not in first.siblings:
        return None
    entry = first.law.covariance[first.position, second.position]
    return Derived(entry, lambda: [step("continuous.entry", chain(problem.head("Cov", first, second), entry))])


def independence(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """Jointly normal variables are independent exactly when they are uncorrelated."""
    if (block := _of_linear(problem, quantities)) is None:
        return None
    pairs = [(a, b) for place, b in enumerate(quantities) for a in quantities[:place]]
    shared = {pair: block.covariance(*pair) for pair in pairs}
    witness = next((pair for pair in pairs if 0 not in problem.ranges.signs(shared[pair])), None)
    if witness is None and (doubtful := [pair for pair in pairs if problem.ranges.sign(shared[pair]) != 0]):
        reason = step("continuous.uncorrelated_when", *(chain(problem.head("Cov", *p), shared[p]) for p in doubtful))
        return independent_where_zero(problem, [shared[p] for p in doubtful], lambda: [reason])

    def working() -> Iterator[Step]:
        lines = [chain(problem.head("Cov", *pair), shared[pair]) for pair in ([witness] if witness else pairs[:6])]
        yield step("continuous.correlated" if witness else "continuous.uncorrelated", *lines)

    return Derived(sp.S(witness is None), working)


def distribution(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution] | None:
    block = _of_linear(problem, quantities) if len(quantities) > 1 else None
    if block is None or len(basis_of(block, quantities, problem) or ()) < len(quantities):
        return None
    law = law_of(block, quantities)
    line = relation(listed(map(problem.show, quantities), "()"), "~", law)
    return Derived(law, lambda: [step("continuous.jointly_normal", *moments(problem, block, quantities), line)])


def entropy(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[sp.Expr] | None:
    found = distribution(problem, quantities)
    if found is None or not isinstance(found.value, MultivariateNormal):
        return None
    size, determinant = len(quantities), plain(found.value.covariance.det())
    value = size * (1 + sp.log(2 * sp.pi)) / 2 + sp.log(determinant) / 2
    formula = quotient(1, 2) * function("log", (show(2) * sp.pi * sp.E) ** size * determinant)
    last = step("continuous.normal_entropy", chain(problem.head("H", *quantities), formula, value))
    return Derived(value, lambda: [found, last])


def wedge(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """An event that only the signs of two or three centred normal variables decide."""
    block = block_of(variables := problem.variables(event))
    if block is None or problem.condition is not sp.true or not 2 <= len(variables) == len(block.variables):
        return None
    factors = {r: sp.Mul.make_args(r.lhs - r.rhs) for r in event.atoms(Relational)}
    random = {factor for parts in factors.values() for factor in parts if variables_in(factor)}
    forms = sorted({_base(factor) for factor in random}, key=sp.default_sort_key)
    if not 2 <= len(forms) <= 3 or not all(block.is_linear(form) and block.mean(form) == 0 for form in forms):
        return None
    spreads = [block.covariance(form, form) for form in forms]
    if not all(map(problem.ranges.sign, spreads)):
        return None
    pairs = list(combinations(range(len(forms)), 2))
    slants = [
        tidy(block.covariance(forms[i], forms[j]) / sp.sqrt(spreads[i] * spreads[j]), problem.ranges) for i, j in pairs
    ]
    orthants = []
    for signs in product((1, -1), repeat=len(forms)):
        at = dict(zip(forms, map(sp.Integer, signs), strict=True))
        signed = {f: at[_base(f)] ** (1 if f in at else f.exp) for f in random}
        decided = {r: compare(sp.Mul(*(signed.get(f, f) for f in fs)), r.rel_op, 0) for r, fs in factors.items()}
        if (holds := problem.ranges.holds(substituted(event, decided))) is None:
            return None
        orthants += [[signs[i] * signs[j] * slant for (i, j), slant in zip(pairs, slants, strict=True)]] * holds
    share, turn = sp.Rational(1, 2 ** len(forms)), 2 ** (len(forms) - 1) * sp.pi
    value = tidy(sp.Add(*(share + sp.Add(*map(sp.asin, row)) / turn for row in orthants)), problem.ranges)

    def working() -> Iterator[Step]:
        heads = (problem.head("Corr", forms[i], forms[j]) for i, j in pairs)
        yield step("continuous.centred", *(chain(head, slant) for head, slant in zip(heads, slants, strict=True)))
        sums = (show(share) + quotient(total(function("asin", slant) for slant in row), turn) for row in orthants)
        yield step("continuous.wedge", chain(problem.head("P", event), total(sums), value))

    return Derived(value, working)


def _base(factor: sp.Expr) -> sp.Expr:
    return factor.base if factor.is_Pow and factor.exp.is_Integer else factor
