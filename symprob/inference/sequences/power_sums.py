"""Sums multiplied out into sums of single products of terms, as Σ(Xᵢ − X̄)² = ΣXᵢ² − (ΣXᵢ)²/n."""

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare, substituted
from symprob.exact.series import summation
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.inference.rules.linear_combinations import constant_and_random
from symprob.model.sequence_terms import Aggregate, SumOfTerms, outermost
from symprob.model.variables import variables_in


def multiplied_out(expression: sp.Expr) -> sp.Expr:
    """The expression as a sum of products. Its functions, choices and aggregates are left as they are."""
    letters: dict[sp.Expr, sp.Dummy] = {}

    def masked(part: sp.Expr) -> sp.Expr:
        if part.is_Add or part.is_Mul:
            return part.func(*map(masked, part.args))
        if part.is_Pow and part.exp.is_Integer and part.exp.p > 0:
            return masked(part.base) ** part.exp
        return part if part.is_Atom else letters.setdefault(part, sp.Dummy())

    return sp.expand(masked(expression)).xreplace({letter: part for part, letter in letters.items()})


def with_range(ranges: Assumptions, index: sp.Symbol, low: sp.Expr, high: sp.Expr) -> Assumptions:
    return ranges.assuming(compare(low, "<=", index), compare(index, "<=", high))


def sum_of_constants(body: sp.Expr, index: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The closed form of a sum with nothing random in it, over a range that may be empty but is not reversed."""
    constant, varying = body.as_independent(index, as_Add=False)
    if index not in body.free_symbols:
        return body * (high - low + 1)
    if varying.is_polynomial(index):
        return constant * sp.factor(sp.summation(varying, (index, low, high)))
    return tidy_with_factorials(summation(body, index, low, high, ranges).value, ranges)


def in_power_sums(expression: sp.Basic, ranges: Assumptions, *, fully: bool = True) -> sp.Basic:
    """The expression with whatever does not vary with a sum's index taken out of it.

    Unless `fully`, a summand such as (Xᵢ − μ)² is kept whole, and only those that hold another aggregate are expanded.
    """
    sums = (node for node in outermost(expression) if isinstance(node, SumOfTerms))
    return substituted(expression, {node: _separated(node, ranges, fully) for node in sums})


def _separated(node: SumOfTerms, ranges: Assumptions, fully: bool) -> sp.Expr:
    # A new index, because taking inner sums apart renames theirs.
    index = sp.Dummy(node.index.name, integer=True, positive=True)
    body = in_power_sums(node.at(index), ranges, fully=fully)
    shared = any(index not in part.free_symbols for part in outermost(body)) or body.has(Aggregate)
    sums: dict[sp.Expr, sp.Expr] = {}
    for product in sp.Add.make_args(multiplied_out(body)) if fully or shared else [body]:
        varying, constant = sp.sift(sp.Mul.make_args(product), lambda f: index in f.free_symbols, binary=True)
        sums[sp.Mul(*varying)] = sums.get(sp.Mul(*varying), sp.S.Zero) + sp.Mul(*constant)
    total = sp.S.Zero
    for summand, factor in sums.items():
        if variables_in(summand):
            total += factor * SumOfTerms(summand, index, node.low, node.high)
        else:
            total += factor * sum_of_constants(summand, index, node.low, node.high, ranges)
    return by_products(total) if shared else total


def products_in(polynomial: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The coefficient of each product of random factors, once the expression is multiplied out."""
    found: dict[sp.Expr, sp.Expr] = {}
    for product in sp.Add.make_args(multiplied_out(polynomial)):
        constant, random = constant_and_random(product)
        found[random] = found.get(random, sp.S.Zero) + constant
    factored = {product: sp.Mul(*sp.Mul.make_args(sp.factor(coefficient))) for product, coefficient in found.items()}
    return {product: coefficient for product, coefficient in factored.items() if coefficient != 0}


def by_products(polynomial: sp.Expr) -> sp.Expr:
    """The expression multiplied out, with like terms joined."""
    return sp.Add(*(coefficient * product for product, coefficient in products_in(polynomial).items()))
