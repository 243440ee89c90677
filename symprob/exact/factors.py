"""Factoring of rational functions through flint, with every part that is not rational taken as a new letter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from math import gcd, lcm
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from symprob.errors import Unsolved
from symprob.exact.numbers import from_flint
from symprob.thresholds.exact import (
    HIGHEST_SHARED_POWER,
    MOST_FACTORED_EXPONENTIALS,
    MOST_FACTORED_TERMS,
    MOST_JOINED_LOGARITHM_BITS,
)

_Power = tuple[sp.Expr, sp.Expr, sp.Rational]
"""A base, and an exponent as a symbolic part times a fraction."""
_Fraction = tuple[Any, Any]
"""A numerator and a denominator, as flint polynomials."""


@dataclass(frozen=True, eq=False)
class Factor:
    """A polynomial factor, irreducible unless its letters are very many; in a denominator its power is negative."""

    polynomial: Any
    letters: tuple[sp.Expr, ...]
    power: int

    def _as_expression(self, terms: Any) -> sp.Expr:
        def monomial(powers: Any) -> list[sp.Expr]:
            return [letter ** int(k) for letter, k in zip(self.letters, powers, strict=True) if k]

        return sp.Add(*(sp.Mul(from_flint(coefficient), *monomial(powers)) for powers, coefficient in terms))

    @cached_property
    def expression(self) -> sp.Expr:
        return self._as_expression(self.polynomial.terms())

    def letters_with(self, x: sp.Symbol) -> list[sp.Expr]:
        """The letters of this factor that depend on `x`."""
        return [u for u, k in zip(self.letters, self.polynomial.degrees(), strict=True) if k and x in u.free_symbols]

    def coefficients(self, letter: sp.Expr) -> list[sp.Expr]:
        """The coefficients as a polynomial in one letter, the constant first."""
        place = self.letters.index(letter)
        by_degree: list[list[Any]] = [[] for _ in range(self.polynomial.degrees()[place] + 1)]
        for powers, coefficient in self.polynomial.terms():
            by_degree[powers[place]].append(((*powers[:place], 0, *powers[place + 1 :]), coefficient))
        return [self._as_expression(terms) for terms in by_degree]


@lru_cache(maxsize=2048)
def factorisation(expression: sp.Expr) -> tuple[sp.Rational, tuple[Factor, ...]]:
    """A rational constant, and the polynomial factors whose product with it is the expression."""
    field = _FunctionField(expression)
    constant = fmpq(1)
    found: dict[str, list[Any]] = {}
    for part in sp.Mul.make_args(expression):
        base, power = (part.base, int(part.exp)) if part.is_Pow and part.exp.is_Integer else (part, 1)
        for polynomial, exponent in zip(field.fraction(base), (power, -power), strict=True):
            if polynomial.is_zero():
                return (sp.S.Zero if exponent > 0 else sp.zoo), ()
            content, pieces = _without_monomial(polynomial) if field.is_wide else polynomial.factor()
            constant *= content**exponent
            for piece, multiplicity in pieces:
                found.setdefault(str(piece), [piece, 0])[1] += int(multiplicity) * exponent
    factors = tuple(Factor(piece, field.letters, power) for piece, power in found.values() if power)
    return from_flint(constant), factors


def _without_monomial(polynomial: Any) -> tuple[fmpq, list[tuple[Any, int]]]:
    """The content of a polynomial, the letters that divide it, and the rest unfactored."""
    monomial = polynomial.term_content()
    monic = polynomial / monomial / polynomial.leading_coefficient()
    scale = lcm(*(int(coefficient.q) for coefficient in monic.coeffs()))
    letters = [(letter, k) for letter, k in zip(polynomial.context().gens(), monomial.degrees(), strict=True) if k]
    return polynomial.leading_coefficient() / scale, letters if monic.is_one() else [*letters, (monic * scale, 1)]


def factored_fraction(expression: sp.Expr) -> sp.Expr:
    """The expression as one fraction in lowest terms, factored; as it was, if that is too large.

    >>> p = sp.Symbol("p")
    >>> factored_fraction(7 / p - 3 / (1 - p))
    (10*p - 7)/(p*(p - 1))
    """
    if expression.is_Atom:
        return expression
    try:
        constant, factors = factorisation(expression)
    except Unsolved:
        return expression
    bases = [factor.expression for factor in factors]
    differences = [k for k, f in enumerate(factors) if f.power % 2 and min(f.polynomial.coeffs()) < 0]
    if differences and constant < 0:
        constant, bases[differences[0]] = -constant, -bases[differences[0]]
    return sp.Mul(constant, *(base**factor.power for base, factor in zip(bases, factors, strict=True)))


def join_logarithms(total: sp.Expr) -> sp.Expr:
    """A sum with its whole multiples of logarithms of fractions as one logarithm, if that is short."""
    pairs = [term.as_coeff_Mul() for term in sp.Add.make_args(total)]
    logs = {
        log: times for times, log in pairs if isinstance(log, sp.log) and log.args[0].is_Rational and times.is_Integer
    }
    bits = sum(abs(times) * (log.args[0].p * log.args[0].q).bit_length() for log, times in logs.items())
    if len(logs) < 2 or bits > MOST_JOINED_LOGARITHM_BITS:
        return total
    argument = sp.Mul(*(log.args[0] ** times for log, times in logs.items()))
    joined = sp.log(argument) if argument > 1 else -sp.log(1 / argument)
    return total.xreplace(dict.fromkeys(logs, sp.S.Zero)) + joined if total.is_number else total


def _operands(node: sp.Expr) -> list[sp.Expr] | None:
    """What a node of rational arithmetic combines; None for any other node."""
    if node.is_Add or node.is_Mul:
        return list(node.args)
    return [node.base] if node.is_Pow and node.exp.is_Integer else None


def _split_exponent(node: sp.Expr) -> Iterator[_Power]:
    """A power as a product of powers, one for each term of its exponent."""
    base, exponent = node.as_base_exp() if node.is_Pow or isinstance(node, sp.exp) else (node, sp.S.One)
    for term in sp.Add.make_args(exponent if exponent.is_Atom else sp.expand_mul(exponent, deep=False)):
        fraction, rest = term.as_coeff_Mul(rational=True)
        yield base, rest, fraction


class _FunctionField:
    """The rational functions of the letters that an expression needs."""

    def __init__(self, expression: sp.Expr) -> None:
        self._fractions: dict[tuple[sp.Expr, sp.Expr], set[sp.Rational]] = {}
        self._collect(expression, set())
        self._units: dict[_Power, sp.Rational] = {}
        for (base, rest), fractions in self._fractions.items():
            unit = sp.Rational(gcd(*(f.p for f in fractions)), lcm(*(f.q for f in fractions)))
            shared = max(map(abs, fractions)) <= HIGHEST_SHARED_POWER * unit
            self._units |= {(base, rest, f): unit if shared else abs(f) for f in fractions}
        named = {(base, rest * unit) for (base, rest, _), unit in self._units.items()}
        # A likelihood may have an exponential for each observation, and factoring is cubic in the letters.
        self.is_wide = sum(not exponent.is_Rational for _, exponent in named) > MOST_FACTORED_EXPONENTIALS
        ordered = sorted(named, key=lambda power: (power[0].sort_key(), power[1].sort_key()))
        self.letters = tuple(base**exponent for base, exponent in ordered)
        self._ring = fmpq_mpoly_ctx.get(("u", max(len(ordered), 1)))
        self.letters = self.letters or (sp.S.One,)
        self._generators = dict(zip(ordered, self._ring.gens(), strict=False))
        self._one = self._ring.constant(1)

    def _collect(self, node: sp.Expr, seen: set[sp.Expr]) -> None:
        if node.is_Rational or node in seen:
            return
        seen.add(node)
        operands = _operands(node)
        for operand in operands or ():
            self._collect(operand, seen)
        for base, rest, fraction in _split_exponent(node) if operands is None else ():
            if self._has_rational_powers(base, rest):
                self._collect(base, seen)
                fraction %= 1
            if fraction:
                self._fractions.setdefault((base, rest), set()).add(fraction)

    @staticmethod
    def _has_rational_powers(base: sp.Expr, rest: sp.Expr) -> bool:
        """Whether whole powers of the base are rational arithmetic, so that only the rest needs a letter."""
        return rest is sp.S.One and (base.is_Rational or _operands(base) is not None)

    def fraction(self, node: sp.Expr) -> _Fraction:
        """The node's numerator and denominator."""
        if node.is_Rational:
            return self._ring.constant(fmpq(node.p, node.q)), self._one
        operands = _operands(node)
        if operands is None:
            return reduce(_times, map(self._power, _split_exponent(node)))
        if node.is_Pow:
            return _raised(self.fraction(node.base), int(node.exp))
        return reduce(_plus if node.is_Add else _times, map(self.fraction, operands))

    def _power(self, power: _Power) -> _Fraction:
        base, rest, fraction = power
        whole = self._one, self._one
        if self._has_rational_powers(base, rest):
            whole, fraction = _raised(self.fraction(base), fraction.p // fraction.q), fraction % 1
        if not fraction:
            return whole
        unit = self._units[base, rest, fraction]
        return _times(whole, _raised((self._generators[base, rest * unit], self._one), int(fraction / unit)))


def _checked_size(numerator: Any, denominator: Any) -> _Fraction:
    if len(numerator) + len(denominator) > MOST_FACTORED_TERMS:
        raise Unsolved("roots.too_large")
    return numerator, denominator


def _times(first: _Fraction, second: _Fraction) -> _Fraction:
    return _checked_size(first[0] * second[0], first[1] * second[1])


def _plus(first: _Fraction, second: _Fraction) -> _Fraction:
    if first[1] == second[1]:
        return _checked_size(first[0] + second[0], first[1])
    common = first[1].gcd(second[1])
    left, right = first[1] / common, second[1] / common
    return _checked_size(first[0] * right + second[0] * left, left * second[1])


def _raised(fraction: _Fraction, power: int) -> _Fraction:
    if any(abs(power) ** min(len(part) - 1, len(part.degrees()), 4) > 20 * MOST_FACTORED_TERMS for part in fraction):
        raise Unsolved("roots.too_large")
    above, below = fraction if power >= 0 else fraction[::-1]
    return _checked_size(above ** abs(power), below ** abs(power))
