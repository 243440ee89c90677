"""Factoring through flint, with every part that is not rational taken as a letter of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from math import gcd, lcm
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from symprob.errors import Unsolved
from symprob.exact.numbers import from_flint

_MOST_TERMS = 5000
_MOST_EXPONENTIALS = 40
_HIGHEST_ROOT_POWER = 24

Power = tuple[sp.Expr, sp.Expr, sp.Rational]
"""A base, and an exponent as a symbolic part times a fraction."""


@dataclass(frozen=True, eq=False)
class Factor:
    """A polynomial, irreducible unless its letters are very many, to a power that is negative below the line."""

    polynomial: Any
    letters: tuple[sp.Expr, ...]
    power: int

    def _sum(self, terms: Any) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(from_flint(c), *(u ** int(k) for u, k in zip(self.letters, ks, strict=True) if k))
                for ks, c in terms
            )
        )

    @cached_property
    def expression(self) -> sp.Expr:
        return self._sum(self.polynomial.terms())

    def letters_with(self, x: sp.Symbol) -> list[sp.Expr]:
        """The letters of this factor that depend on `x`."""
        return [u for u, k in zip(self.letters, self.polynomial.degrees(), strict=True) if k and x in u.free_symbols]

    def coefficients(self, letter: sp.Expr) -> list[sp.Expr]:
        """The coefficients as a polynomial in one letter, the constant first."""
        place = self.letters.index(letter)
        by_degree: list[list[Any]] = [[] for _ in range(self.polynomial.degrees()[place] + 1)]
        for powers, coefficient in self.polynomial.terms():
            by_degree[powers[place]].append(((*powers[:place], 0, *powers[place + 1 :]), coefficient))
        return [self._sum(terms) for terms in by_degree]


@lru_cache(maxsize=2048)
def factored(expression: sp.Expr) -> tuple[sp.Rational, tuple[Factor, ...]]:
    """A fraction, and the factors whose product with it is the expression."""
    field = _Field(expression)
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


def cancelled(expression: sp.Expr) -> sp.Expr:
    """The expression as one fraction in lowest terms, factored; as it was, if that is too large.

    >>> p = sp.Symbol("p")
    >>> cancelled(7 / p - 3 / (1 - p))
    (10*p - 7)/(p*(p - 1))
    """
    if expression.is_Atom:
        return expression
    try:
        constant, factors = factored(expression)
    except Unsolved:
        return expression
    bases = [factor.expression for factor in factors]
    differences = [k for k, f in enumerate(factors) if f.power % 2 and min(f.polynomial.coeffs()) < 0]
    if differences and constant < 0:
        constant, bases[differences[0]] = -constant, -bases[differences[0]]
    return sp.Mul(constant, *(base**factor.power for base, factor in zip(bases, factors, strict=True)))


def logarithms_joined(total: sp.Expr) -> sp.Expr:
    """A sum with its whole multiples of logarithms of fractions as one logarithm, if that is short."""
    pairs = [term.as_coeff_Mul() for term in sp.Add.make_args(total)]
    logs = {
        log: times for times, log in pairs if isinstance(log, sp.log) and log.args[0].is_Rational and times.is_Integer
    }
    if len(logs) < 2 or sum(abs(k) * (log.args[0].p * log.args[0].q).bit_length() for log, k in logs.items()) > 100:
        return total
    argument = sp.Mul(*(log.args[0] ** times for log, times in logs.items()))
    joined = sp.log(argument) if argument > 1 else -sp.log(1 / argument)
    return total.xreplace(dict.fromkeys(logs, sp.S.Zero)) + joined if total.is_number else total


def _operands(node: sp.Expr) -> list[sp.Expr] | None:
    """What a node of rational arithmetic combines; None for any other node."""
    if node.is_Add or node.is_Mul:
        return list(node.args)
    return [node.base] if node.is_Pow and node.exp.is_Integer else None


def _powers(node: sp.Expr) -> Iterator[Power]:
    """A power as a product of powers, one for each term of its exponent."""
    base, exponent = node.as_base_exp() if node.is_Pow or isinstance(node, sp.exp) else (node, sp.S.One)
    for term in sp.Add.make_args(exponent if exponent.is_Atom else sp.expand_mul(exponent, deep=False)):
        fraction, rest = term.as_coeff_Mul(rational=True)
        yield base, rest, fraction


class _Field:
    """The rational functions of the letters that an expression needs."""

    def __init__(self, expression: sp.Expr) -> None:
        self._fractions: dict[tuple[sp.Expr, sp.Expr], set[sp.Rational]] = {}
        self._collect(expression, set())
        self._units: dict[Power, sp.Rational] = {}
        for (base, rest), fractions in self._fractions.items():
            unit = sp.Rational(gcd(*(f.p for f in fractions)), lcm(*(f.q for f in fractions)))
            shared = max(map(abs, fractions)) <= _HIGHEST_ROOT_POWER * unit
            self._units |= {(base, rest, f): unit if shared else abs(f) for f in fractions}
        named = {(base, rest * unit) for (base, rest, _), unit in self._units.items()}
        # A likelihood may have an exponential for each observation, and factoring is cubic in the letters.
        self.is_wide = sum(not exponent.is_Rational for _, exponent in named) > _MOST_EXPONENTIALS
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
        for base, rest, fraction in _powers(node) if operands is None else ():
            if self._is_open(base, rest):
                self._collect(base, seen)
                fraction %= 1
            if fraction:
                self._fractions.setdefault((base, rest), set()).add(fraction)

    @staticmethod
    def _is_open(base: sp.Expr, rest: sp.Expr) -> bool:
        """Whether whole powers of the base are rational arithmetic, so that only the rest needs a letter."""
        return rest is sp.S.One and (base.is_Rational or _operands(base) is not None)

    def fraction(self, node: sp.Expr) -> tuple[Any, Any]:
        """The node's numerator and denominator."""
        if node.is_Rational:
            return self._ring.constant(fmpq(node.p, node.q)), self._one
        operands = _operands(node)
        if operands is None:
            return reduce(_times, map(self._power, _powers(node)))
        if node.is_Pow:
            return _raised(self.fraction(node.base), int(node.exp))
        return reduce(_plus if node.is_Add else _times, map(self.fraction, operands))

    def _power(self, power: Power) -> tuple[Any, Any]:
        base, rest, fraction = power
        whole = self._one, self._one
        if self._is_open(base, rest):
            whole, fraction = _raised(self.fraction(base), fraction.p // fraction.q), fraction % 1
        if not fraction:
            return whole
        unit = self._units[base, rest, fraction]
        return _times(whole, _raised((self._generators[base, rest * unit], self._one), int(fraction / unit)))


def _limited(numerator: Any, denominator: Any) -> tuple[Any, Any]:
    if len(numerator) + len(denominator) > _MOST_TERMS:
        raise Unsolved("roots.too_large")
    return numerator, denominator


def _times(first: tuple[Any, Any], second: tuple[Any, Any]) -> tuple[Any, Any]:
    return _limited(first[0] * second[0], first[1] * second[1])


def _plus(first: tuple[Any, Any], second: tuple[Any, Any]) -> tuple[Any, Any]:
    if first[1] == second[1]:
        return _limited(first[0] + second[0], first[1])
    common = first[1].gcd(second[1])
    left, right = first[1] / common, second[1] / common
    return _limited(first[0] * right + second[0] * left, left * second[1])


def _raised(fraction: tuple[Any, Any], power: int) -> tuple[Any, Any]:
    if any(abs(power) ** min(len(part) - 1, len(part.degrees()), 4) > 20 * _MOST_TERMS for part in fraction):
        raise Unsolved("roots.too_large")
    above, below = fraction if power >= 0 else fraction[::-1]
    return _limited(above ** abs(power), below ** abs(power))
