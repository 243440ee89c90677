"""Whether linear inequalities can hold together, by Fourier-Motzkin elimination."""

from collections.abc import Iterable
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

import sympy as sp

from symprob.thresholds.exact import MOST_ELIMINATION_ROWS


class LinearInequality(NamedTuple):
    """`constant + sum(coefficient * term) >= 0`, or `> 0` if strict; a term that is not linear counts as a symbol."""

    terms: frozenset[tuple[sp.Expr, int]]
    constant: int
    strict: bool


@lru_cache(maxsize=8192)
def linear_inequality(expression: sp.Expr, strict: bool) -> LinearInequality:
    """The inequality `expression > 0`, or `>= 0`."""
    if any(factor.is_Add for term in sp.Add.make_args(expression) for factor in sp.Mul.make_args(term)):
        expression = sp.expand_mul(expression, deep=False)
    addends = [addend.as_coeff_Mul(rational=True) for addend in sp.Add.make_args(expression)]
    denominator = lcm(*(coefficient.q for coefficient, _ in addends))
    terms: dict[sp.Expr, int] = {}
    for coefficient, term in addends:
        terms[term] = terms.get(term, 0) + coefficient.p * (denominator // coefficient.q)
    constant = terms.pop(sp.S.One, 0)
    return _normalised_row(terms, constant, strict)


def _normalised_row(terms: dict[sp.Expr, int], constant: int, strict: bool) -> LinearInequality:
    """The row in lowest terms, and with its constant rounded if every term is an integer."""
    terms = {term: coefficient for term, coefficient in terms.items() if coefficient}
    if not terms:
        return LinearInequality(frozenset(), constant, strict)
    if all(map(_is_whole, terms)):
        divisor = gcd(*terms.values())
        constant, strict = constant - 1 if strict else constant, False
    else:
        divisor = gcd(constant, *terms.values())
    reduced = frozenset((term, coefficient // divisor) for term, coefficient in terms.items())
    return LinearInequality(reduced, constant // divisor, strict)


@lru_cache(maxsize=1024)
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
    terms = {t: a[term] * b.get(t, 0) - b[term] * a.get(t, 0) for t in a.keys() | b.keys()}
    constant = a[term] * upper.constant - b[term] * lower.constant
    return _normalised_row(terms, constant, lower.strict or upper.strict)
