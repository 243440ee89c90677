"""Shortcuts for jointly normal variables, from their means and covariances: independence, law, entropy, orthants."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import function, listed, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.constants import is_number, is_positive
from symprob.exact.logic import Ranked, compare, conjuncts, substituted
from symprob.exact.tidy import tidy
from symprob.families.distribution import Distribution
from symprob.families.half_line import LogNormal
from symprob.families.vectors import MultivariateNormal
from symprob.families.whole_line import Normal
from symprob.inference.continuous.joint.fresh_names import names_for_parts
from symprob.inference.continuous.normal.normal_block import NormalBlock, normal_block_of, tidy_moment
from symprob.inference.continuous.normal.normal_moment_lines import (
    covariance_by_correlation,
    covariance_lines,
    moment_lines,
)
from symprob.inference.continuous.normal.normal_regression import (
    condition_on_equations,
    gram_schmidt,
    normal_law_of,
)
from symprob.inference.rules.reductions import Reduction, by_substitution, fixed_steps
from symprob.inference.symbolic_independence import independent_where_zero, with_covariance_shortcut
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in
from symprob.thresholds.sums_and_integrals import MOST_COVARIANCES_SHOWN


def _block_if_linear(problem: Problem, quantities: Sequence[sp.Basic]) -> NormalBlock | None:
    """The normal block given the condition, if that is only linear equations and the quantities are linear in it."""
    if (before := normal_block_of(problem, *quantities)) is None or (
        found := condition_on_equations(before, problem)
    ) is None:
        return None
    block, equations = found
    linear = len(equations) == len(conjuncts(problem.condition)) and all(map(block.is_linear, quantities))
    return block if linear else None


def normal_covariance(problem: Problem, first: sp.Expr, second: sp.Expr) -> Derived[sp.Expr] | None:
    """An entry of the covariance matrix. It needs two components of one multivariate normal draw, and no evidence."""
    if problem.has_evidence or not isinstance(first, Variable) or first.parents:
        return None
    if not isinstance(first.law, MultivariateNormal) or second not in first.siblings:
        return None
    entry = first.law.covariance[first.position, second.position]

    def working() -> Iterator[Step]:
        if line := covariance_by_correlation(problem, first, second):
            yield step("continuous.by_correlation", line)
        else:
            yield step("continuous.entry", chain(problem.head("Cov", first, second), entry))

    return Derived(entry, working)


def normal_independence(problem: Problem, quantities: Sequence[sp.Basic]) -> Derived[sp.Basic] | None:
    """Independent exactly if uncorrelated. It needs linear forms in normal variables, given only linear equations."""
    if (block := _block_if_linear(problem, quantities)) is None:
        return None
    pairs = [(a, b) for place, b in enumerate(quantities) for a in quantities[:place]]
    shared = {pair: block.covariance(*pair) for pair in pairs}
    witness = next((pair for pair in pairs if 0 not in problem.ranges.signs(shared[pair])), None)
    if witness is None and (doubtful := [pair for pair in pairs if problem.ranges.sign(shared[pair]) != 0]):
        reason = step("continuous.uncorrelated_when", *(chain(problem.head("Cov", *p), shared[p]) for p in doubtful))
        return independent_where_zero(problem, [shared[p] for p in doubtful], lambda: [reason])

    def working() -> Iterator[Step]:
        shown = [witness] if witness else pairs[:MOST_COVARIANCES_SHOWN]
        lines = [line for pair in shown for line in covariance_lines(problem, block, *pair)]
        yield step("continuous.correlated" if witness else "continuous.uncorrelated", *lines)

    return with_covariance_shortcut(problem, quantities, Derived(sp.S(witness is None), working), are_normal=True)


def normal_distribution(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[Distribution] | None:
    """The multivariate normal law. It needs linearly independent forms in normal variables, given only equations."""
    block = _block_if_linear(problem, quantities) if len(quantities) > 1 else None
    if block is None or len(gram_schmidt(block, quantities, problem) or ()) < len(quantities):
        return None
    law = normal_law_of(block, quantities)
    line = relation(listed(map(problem.show, quantities), "()"), "~", law)
    return Derived(law, lambda: [step("continuous.jointly_normal", *moment_lines(problem, block, quantities), line)])


def replace_lognormal(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """An event that only compares a lognormal variable with positive numbers becomes one about its logarithm."""
    variables, edges = problem.variables(*targets), sp.Tuple(*targets).atoms(Relational)
    if problem.has_evidence or len(variables) != 1 or not isinstance(law := variables[0].law, LogNormal):
        return None
    (variable,), bounds = variables, {side for edge in edges for side in edge.args} - {*variables}
    if not edges or not all(is_number(bound) and is_positive(bound) for bound in bounds):
        return None
    (logarithm,) = draw(Normal.of(*law.parameters), names_for_parts(problem, targets, [sp.log(variable)], "YWT"))
    sides = {variable: logarithm} | {bound: sp.log(bound) for bound in bounds}
    values = {edge: compare(sides[edge.lhs], edge.rel_op, sides[edge.rhs]) for edge in edges}
    line = relation(logarithm, "=", function("log", variable), "~", logarithm.law)
    return by_substitution(problem, targets, values, fixed_steps(step("continuous.logarithm", line)))


def replace_extreme_of_pair(problem: Problem, targets: tuple[sp.Basic, ...]) -> Reduction | None:
    """An extreme of two jointly normal quantities becomes (X + Y ± |X − Y|)/2, if it is the whole target."""
    (extreme,) = targets
    if not isinstance(extreme, Ranked) or not extreme.is_extreme or len(extreme.terms) != 2 or problem.has_evidence:
        return None
    if not all(map(variables_in, extreme.terms)) or _block_if_linear(problem, extreme.terms) is None:
        return None
    first, second = extreme.terms
    distance = sp.Abs(first - second, evaluate=False)
    whole = show(first) + second + (distance if extreme.is_greatest else -show(distance))
    value = (first + second + (distance if extreme.is_greatest else -distance)) / 2
    line = relation(problem.show(extreme), "=", whole / 2)
    return Reduction(problem, (value,), fixed_steps(step("continuous.extreme_by_distance", line)))


def normal_entropy(problem: Problem, quantities: Sequence[sp.Expr]) -> Derived[sp.Expr] | None:
    """Half of ln((2πe)ⁿ det Σ). It needs quantities whose joint law is multivariate normal."""
    found = normal_distribution(problem, quantities)
    if found is None or not isinstance(found.value, MultivariateNormal):
        return None
    size, determinant = len(quantities), tidy_moment(found.value.covariance.det())
    value = size * (1 + sp.log(2 * sp.pi)) / 2 + sp.log(determinant) / 2
    formula = quotient(1, 2) * function("log", (show(2) * sp.pi * sp.E) ** size * determinant)
    last = step("continuous.normal_entropy", chain(problem.head("H", *quantities), formula, value))
    return Derived(value, lambda: [found, last])


def orthant_probability(problem: Problem, event: sp.Basic) -> Derived[sp.Expr] | None:
    """Sheppard's formula. It needs an event that the signs of 2 or 3 centred normal forms decide, and no evidence."""
    block = normal_block_of(problem, event)
    if block is None or problem.has_evidence or not 2 <= len(problem.variables(event)) == len(block.variables):
        return None
    factors = {edge: sp.Mul.make_args(edge.lhs - edge.rhs) for edge in event.atoms(Relational)}
    random = {factor for parts in factors.values() for factor in parts if variables_in(factor)}
    powers = {factor: factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, 1) for factor in random}
    forms = sorted({base for base, _ in powers.values()}, key=sp.default_sort_key)
    if not 2 <= len(forms) <= 3 or not all(block.is_linear(form) and block.mean(form) == 0 for form in forms):
        return None
    variances = {form: block.variance(form) for form in forms}
    if not all(map(problem.ranges.sign, variances.values())):
        return None
    correlations = {
        (a, b): tidy(block.covariance(a, b) / sp.sqrt(variances[a] * variances[b]), problem.ranges)
        for a, b in combinations(forms, 2)
    }
    orthants = []
    for pattern in product((sp.S.One, sp.S.NegativeOne), repeat=len(forms)):
        sign = dict(zip(forms, pattern, strict=True))
        signed = {factor: sign[base] ** power for factor, (base, power) in powers.items()}
        gaps = {edge: sp.Mul(*(signed.get(factor, factor) for factor in parts)) for edge, parts in factors.items()}
        decided = substituted(event, {edge: compare(gap, edge.rel_op, 0) for edge, gap in gaps.items()})
        if (holds := problem.ranges.holds(decided)) is None:
            return None
        if holds:
            orthants.append([sign[a] * sign[b] * rho for (a, b), rho in correlations.items()])
    share, turn = sp.Rational(1, 2 ** len(forms)), 2 ** (len(forms) - 1) * sp.pi
    value = tidy(sp.Add(*(share + sp.Add(*map(sp.asin, row)) / turn for row in orthants)), problem.ranges)

    def working() -> Iterator[Step]:
        yield step("continuous.centred", *(chain(problem.head("Corr", *p), rho) for p, rho in correlations.items()))
        sums = (show(share) + quotient(total(function("asin", rho) for rho in row), turn) for row in orthants)
        yield step("continuous.wedge", chain(problem.head("P", event), total(sums), value))

    return Derived(value, working)
