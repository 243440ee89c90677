"""Logarithms of densities and likelihoods: a product as powers of nonnegative bases, and its logarithm as a sum."""

from collections.abc import Iterable

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.factors import factorisation
from symprob.thresholds.exact import LARGEST_FACTORED_BASE

Power = tuple[sp.Expr, sp.Expr]
"""A base and its exponent."""


def nonnegative_powers(product: sp.Expr, ranges: Assumptions) -> list[Power]:
    """The bases and exponents of an expression that is not negative in the ranges.

    >>> p = sp.Symbol("p")
    >>> nonnegative_powers(p**2 * (2 - 2 * p), Assumptions().assuming(p >= 0, p <= 1))
    [(p, 2), (2, 1), (1 - p, 1)]
    """
    if isinstance(product, sp.exp):
        return [(sp.E, sp.Add(*(_with_powers_distributed(term, ranges) for term in sp.Add.make_args(product.exp))))]
    if product.is_Pow:
        base, exponent = product.args
        if -1 in (signs := ranges.signs(base)) and exponent.is_even:
            if 1 in signs:
                return [(base**2, exponent / 2)]
            base = -base
        return [(inner, power * exponent) for inner, power in nonnegative_powers(base, ranges)]
    factors = _factors(product)
    if len(factors) == 1 and factors[0] != product:
        return nonnegative_powers(factors[0], ranges)
    if len(factors) == 1:
        return [] if product == 1 else [(product, sp.S.One)]
    found, unsure = [], []
    for factor in factors:
        signs = factor_signs(factor, ranges) - {0}
        if len(signs) == 2:
            unsure.append(factor)
        elif signs == {-1}:
            found += _powers_of_negative(factor, ranges)
            unsure.append(sp.S.NegativeOne)
        else:
            found += nonnegative_powers(factor, ranges)
    rest = sp.Mul(*unsure)
    if sum(factor is not sp.S.NegativeOne for factor in unsure) == 1 and rest != product:
        return found + nonnegative_powers(rest, ranges)
    return found + ([] if rest.is_number else [(rest, sp.S.One)])


def factor_signs(factor: sp.Expr, ranges: Assumptions) -> frozenset[int]:
    """The signs of a factor of a density on its support, where factorials and binomial coefficients are positive."""
    if isinstance(factor, sp.exp | sp.factorial | sp.binomial) or factor is sp.E:
        return frozenset({1})
    if factor.is_Pow and -1 not in (signs := factor_signs(factor.base, ranges)):
        return signs | {1}
    return ranges.signs(factor)


def _with_powers_distributed(term: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A term with each power of a product, such as (x/s)^k, as a product of powers."""
    closed = [power for power in _powers_in(term) if power.base.is_Mul]
    return term.xreplace({power: sp.Mul(*(b**e for b, e in nonnegative_powers(power, ranges))) for power in closed})


def _powers_of_negative(factor: sp.Expr, ranges: Assumptions) -> list[Power]:
    base, exponent = factor.args if factor.is_Pow and factor.exp.is_odd else (factor, sp.S.One)
    found = nonnegative_powers(-base, ranges) if base.is_Add or base.is_number else [(-base, sp.S.One)]
    return [(inner, power * exponent) for inner, power in found]


def _factors(product: sp.Expr) -> list[sp.Expr]:
    """The factors of a product, or those that a sum hides."""
    if not product.is_Add or product.is_number:
        return list(sp.Mul.make_args(product))
    below = [p.base for term in product.args for p in _powers_in(term) if p.exp.is_Integer and p.exp < 0]
    exponential = product.has(sp.exp)
    has_fractions = any(base.is_Add or not exponential for base in below)
    if has_fractions and not (joined := sp.together(product)).is_Add:
        return list(sp.Mul.make_args(joined))
    nonlinear = any(term.as_coeff_Mul()[1].args for term in product.args)
    if not exponential and nonlinear and sp.count_ops(product) < LARGEST_FACTORED_BASE:
        constant, pieces = factorisation(product)
        if sum(abs(piece.power) for piece in pieces) > 1 and all(piece.power > 0 for piece in pieces):
            return [constant, *(piece.expression**piece.power for piece in pieces)]
    content, primitive = product.primitive()
    return [product] if content == 1 else [content, primitive]


def _powers_in(term: sp.Expr) -> list[sp.Expr]:
    return [factor for factor in sp.Mul.make_args(term) if factor.is_Pow]


def gather_powers(factors: Iterable[Power]) -> tuple[Power, ...]:
    """The powers with each base once, in order of first appearance."""
    exponents: dict[sp.Expr, list[sp.Expr]] = {}
    for base, exponent in factors:
        exponents.setdefault(base, []).append(exponent)
    totals = ((base, sp.Add(*parts)) for base, parts in exponents.items())
    return tuple((base, total) for base, total in totals if total != 0 and base != 1)


def _log(base: sp.Expr) -> sp.Expr:
    # Sympy has nothing to simplify in the logarithm of a symbol or a sum, and is slow to find that out.
    return sp.log(base, evaluate=not (base.is_Symbol or (base.is_Add and base.free_symbols)))


def log_terms(factors: Iterable[Power]) -> tuple[sp.Expr, ...]:
    """The terms of the logarithm of a product of powers."""
    return tuple(
        term
        for base, exponent in sorted(factors, key=lambda power: power[0] is sp.E)
        for term in (sp.Add.make_args(exponent) if base is sp.E else [exponent * _log(base)])
    )


def split_logarithms(total: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A sum with the logarithm in each of its terms split as far as the ranges allow."""
    terms = []
    for term in sp.Add.make_args(total):
        logs = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.log) and f.free_symbols and f.args[0].args]
        if len(logs) == 1:
            terms += [term / logs[0] * part for part in log_terms(nonnegative_powers(logs[0].args[0], ranges))]
        else:
            terms.append(term)
    return sp.Add(*terms)
