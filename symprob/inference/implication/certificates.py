"""Proofs that a polynomial is not negative: it is a sum of products of amounts that are not (Handelman's form).

The weights of the products are found by a linear program in exact fractions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import prod
from typing import Any

import sympy as sp
from flint import fmpq

from symprob.derivation.formula import Formula
from symprob.exact.numbers import from_flint
from symprob.exact.simplex import maximise_linear
from symprob.thresholds.facts import LARGEST_PROOF_PROGRAM, MOST_FACTORS_IN_PROOF


@dataclass(frozen=True)
class KnownSign:
    """An amount that is not negative, or is positive if `strict`, as it is `written`.

    Its `forms`, if it has any, lead from a fact or a theorem to the amount, for the `reason` that is its sentence.
    """

    amount: sp.Expr
    strict: bool
    written: Formula
    forms: tuple[Formula, ...] = ()
    reason: str = "implication.from_fact"


Certificate = list[tuple[sp.Rational, tuple[KnownSign, ...]]]
"""Positive weights, each with the factors of a product."""


def is_rational_polynomial(amount: sp.Expr) -> bool:
    symbols = amount.free_symbols
    return bool(
        amount.is_Rational
        or (symbols and amount.is_polynomial() and sp.Poly(amount, *symbols).domain in (sp.ZZ, sp.QQ))
    )


def find_certificate(
    target: sp.Expr, strict: bool, known: Sequence[KnownSign], most: int = MOST_FACTORS_IN_PROOF
) -> Certificate | None:
    """The target as a sum of products of at most so many amounts, of which one is positive if it is to be `strict`."""
    usable = [sign for sign in known if sign.amount.free_symbols and is_rational_polynomial(sign.amount)]
    if not is_rational_polynomial(target):
        return None
    symbols = list(sp.ordered(sp.Tuple(target, *(sign.amount for sign in usable)).free_symbols))
    ring = sp.ring(symbols or [sp.Dummy()], sp.QQ)[0]
    wanted = ring(sp.expand(target))
    polynomials = {sign: ring(sp.expand(sign.amount)) for sign in usable}
    for size in range(1, most + 1):
        columns = dict(_products(polynomials, size, max(_degree(wanted), 2), ring.one))
        monomials = sorted({monomial for column in (wanted, *columns.values()) for monomial in column})
        if len(columns) * len(monomials) > LARGEST_PROOF_PROGRAM:
            return None
        if (found := _weights(wanted, strict, columns, monomials)) is not None:
            return found
    return None


def _degree(polynomial: Any) -> int:
    return max(map(sum, polynomial), default=0)


def _products(polynomials: dict[KnownSign, Any], size: int, degree: int, one: Any) -> Iterator[tuple[Any, Any]]:
    degrees = {sign: _degree(polynomial) for sign, polynomial in polynomials.items()}
    for count in range(size + 1):
        for factors in combinations_with_replacement(polynomials, count):
            if count == 1 or sum(map(degrees.__getitem__, factors)) <= degree:
                yield factors, prod(map(polynomials.__getitem__, factors), start=one)


def _weights(wanted: Any, strict: bool, columns: dict[Any, Any], monomials: list[Any]) -> Certificate | None:
    def entry(polynomial: Any, monomial: Any) -> fmpq:
        number = polynomial.get(monomial, 0)
        return fmpq(int(number.numerator), int(number.denominator))

    rows = [[-entry(wanted, m), *(entry(column, m) for column in columns.values())] for m in monomials]
    rows += [[-number for number in row] for row in rows]
    if strict:
        positive = [fmpq(all(sign.strict for sign in factors)) for factors in columns]
        best = maximise_linear([fmpq(0), *positive], [*rows, [fmpq(10**6), *(-one for one in positive)]])
        best = best if best and best.value else None
    else:
        # The least total weight tends to need the fewest terms.
        best = maximise_linear([fmpq(0), *(fmpq(-1 - len(factors)) for factors in columns)], rows)
    if best is None:
        return None
    return [(from_flint(weight), factors) for weight, factors in zip(best.point, columns, strict=True) if weight]
