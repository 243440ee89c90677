"""Whether linear inequalities can hold together, by Fourier-Motzkin elimination."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import ceil, floor, gcd, lcm

import sympy as sp

from symprob.thresholds.exact import MOST_ELIMINATION_ROWS


@dataclass(frozen=True)
class LinearInequality:
    """`constant + sum(coefficient * term) >= 0`, or `> 0` if strict; a term that is not linear counts as a symbol."""

    terms: frozenset[tuple[sp.Expr, Fraction]]
    constant: Fraction
    strict: bool


@lru_cache(maxsize=8192)
def linear_inequality(expression: sp.Expr, strict: bool) -> LinearInequality:
    """The inequality `expression > 0`, or `>= 0`."""
    if any(factor.is_Add for term in sp.Add.make_args(expression) for factor in sp.Mul.make_args(term)):
        expression = sp.expand_mul(expression, deep=False)
    terms: dict[sp.Expr, Fraction] = {}
    for addend in sp.Add.make_args(expression):
        coefficient, term = addend.as_coeff_Mul(rational=True)
        terms[term] = terms.get(term, Fraction(0)) + Fraction(coefficient.p, coefficient.q)
    constant = terms.pop(sp.S.One, Fraction(0))
    return _normalised_row(terms, constant, strict)


def _normalised_row(terms: dict[sp.Expr, Fraction], constant: Fraction, strict: bool) -> LinearInequality:
    """The row with coprime whole coefficients, and with its constant rounded if every term is an integer."""
    terms = {term: coefficient for term, coefficient in terms.items() if coefficient}
    if not terms:
        return LinearInequality(frozenset(), constant, strict)
    scale = Fraction(lcm(*(c.denominator for c in terms.values())), gcd(*(c.numerator for c in terms.values())))
    constant *= scale
    if all(map(_is_whole, terms)):
        constant, strict = Fraction(ceil(constant) - 1 if strict else floor(constant)), False
    return LinearInequality(
        frozenset((term, coefficient * scale) for term, coefficient in terms.items()), constant, strict
    )


def _is_whole(term: sp.Expr) -> bool:
    if term.is_Symbol:
        return bool(term.assumptions0.get("integer"))
    # Sympy is slow to find that it cannot tell of a product or a power of real symbols.
    possible = term.is_Function or all(symbol.assumptions0.get("integer") for symbol in term.free_symbols)
    return bool(possible and term.is_integer)


def are_contradictory(inequalities: Iterable[LinearInequality]) -> bool:
    """True only if no values satisfy all the inequalities."""
    rows = set(inequalities)
    while True:
        if any(not r.terms and (r.constant < 0 or (r.strict and r.constant == 0)) for r in rows):
            return True
        lower_bounds: dict[sp.Expr, list[LinearInequality]] = {}
        upper_bounds: dict[sp.Expr, list[LinearInequality]] = {}
        for r in rows:
            for term, coefficient in r.terms:
                (lower_bounds if coefficient > 0 else upper_bounds).setdefault(term, []).append(r)
        if not (lower_bounds.keys() & upper_bounds.keys()) or len(rows) > MOST_ELIMINATION_ROWS:
            return False
        term = min(
            lower_bounds.keys() | upper_bounds.keys(),
            key=lambda t: (len(lower_bounds.get(t, ())) * len(upper_bounds.get(t, ())), t.sort_key()),
        )
        lower, upper = lower_bounds.get(term, []), upper_bounds.get(term, [])
        rows = (rows - {*lower, *upper}) | {_eliminate_term(term, a, b) for a in lower for b in upper}


def _eliminate_term(term: sp.Expr, lower: LinearInequality, upper: LinearInequality) -> LinearInequality:
    a, b = dict(lower.terms), dict(upper.terms)
    weight = a[term] / -b[term]
    terms = {t: a.get(t, Fraction(0)) + weight * b.get(t, Fraction(0)) for t in a.keys() | b.keys()}
    return _normalised_row(terms, lower.constant + weight * upper.constant, lower.strict or upper.strict)
