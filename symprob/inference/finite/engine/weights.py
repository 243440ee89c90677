"""Probabilities as whole weights over a common denominator: integers, or polynomials in symbols and surds."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from symprob.errors import Unsolved
from symprob.exact.constants import is_positive
from symprob.exact.numbers import from_flint
from symprob.exact.tidy import tidy, usual_share
from symprob.inference.finite.engine.native_values import RATIONAL, Value, to_sympy
from symprob.thresholds import finite as thresholds

Weight = Any


class WeightedValues(NamedTuple):
    """Values whose probabilities are `weights / denominator`."""

    values: Sequence[Value]
    weights: Sequence[Weight]
    denominator: Weight = 1


def nonzero_rows(pairs: Iterable[tuple[Value, Weight]], denominator: Weight) -> WeightedValues:
    """The rows of values with these weights, less those of weight 0."""
    possible = [pair for pair in pairs if pair[1] != 0]
    return WeightedValues([value for value, _ in possible], [weight for _, weight in possible], denominator)


class RingFull(Exception):
    """The weights have more unknown quantities than the ring has generators."""


def common_factor(first: Weight, second: Weight) -> Weight:
    if isinstance(first, int) and isinstance(second, int):
        return math.gcd(first, second)
    # Adding a polynomial's zero makes a polynomial of whichever is an integer.
    zero = first * 0 + second * 0
    return (first + zero).gcd(second + zero)


def common_multiple(weights: Iterable[Weight]) -> Weight:
    return reduce(lambda a, b: a if a == b else a * exact_quotient(b, common_factor(a, b)), weights, 1)


def exact_quotient(weight: Weight, factor: Weight) -> Weight:
    """The quotient, which is known to be whole."""
    if isinstance(weight, int) and isinstance(factor, int):
        return weight // factor
    return (weight + factor * 0) / factor


class _Factorisation(NamedTuple):
    content: Any
    factors: list[tuple[fmpz_mpoly, int]]

    @property
    def terms(self) -> int:
        return sum(len(factor) for factor, _ in self.factors)


def _factorise(weight: fmpz_mpoly) -> _Factorisation:
    """Of a long polynomial, only the repeated factors are sought."""
    return _Factorisation(
        *(weight.factor() if len(weight) <= thresholds.MOST_TERMS_FACTORED else weight.factor_squarefree())
    )


class WeightRing:
    """Polynomials whose generators stand for the symbols and irrational numbers met so far."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.atoms: dict[sp.Expr, fmpz_mpoly] = {}

    def rows(self, values: Iterable[Value], chances: Iterable[Value]) -> WeightedValues:
        """The values with these probabilities, less those that are impossible."""
        weights, common = self._over_common_denominator(chances)
        return nonzero_rows(zip(values, weights, strict=True), common)

    def _over_common_denominator(self, numbers: Iterable[Value]) -> tuple[list[Weight], Weight]:
        parts = list(map(self.split, numbers))
        common = common_multiple(below for above, below in parts if above != 0)
        return [above * exact_quotient(common, below) if above != 0 else 0 for above, below in parts], common

    def split(self, chance: Value) -> tuple[Weight, Weight]:
        """A number as a numerator and a denominator."""
        if type(chance) in RATIONAL or chance.is_Rational:
            return int(chance.numerator), int(chance.denominator)
        if chance.is_Add:
            terms, common = self._over_common_denominator(chance.args)
            return sum(terms), common
        if chance.is_Mul:
            aboves, belows = zip(*map(self.split, chance.args), strict=True)
            return math.prod(aboves), math.prod(belows)
        base, exponent = chance.as_base_exp()
        if exponent.is_Integer and exponent != 1:
            above, below = self.split(base)
            times = int(exponent)
            length = 1 if isinstance(above, int) else math.comb(abs(times) + len(above) - 1, abs(times))
            if length > thresholds.MOST_POLYNOMIAL_TERMS:
                raise Unsolved("finite.long_formula", limit=thresholds.MOST_POLYNOMIAL_TERMS)
        else:
            share, rest = exponent.as_coeff_Mul(rational=True)
            if base is sp.E or (rest == 1 and is_positive(base)):
                above, below, times = self._generator(base ** (rest / share.q)), 1, share.p
            else:
                above, below, times = self._generator(chance), 1, 1
        return (above**times, below**times) if times >= 0 else (below**-times, above**-times)

    def _generator(self, atom: sp.Expr) -> fmpz_mpoly:
        if atom not in self.atoms:
            if len(self.atoms) == self.capacity:
                raise RingFull
            self.atoms[atom] = fmpz_mpoly_ctx.get(("g", self.capacity), "lex").gen(len(self.atoms))
        return self.atoms[atom]

    def ratio(self, numerator: Weight, denominator: Weight) -> sp.Expr:
        """The quotient in lowest terms, in the shortest of the forms that books use."""
        if isinstance(numerator, int) and isinstance(denominator, int):
            # On long numbers, flint finds the common factor much sooner than Python does.
            return from_flint(fmpq(numerator, denominator))
        if numerator == 0:
            return sp.S.Zero
        shared = common_factor(numerator, denominator)
        above, below = exact_quotient(numerator, shared), exact_quotient(denominator, shared)
        if max(len(above), len(below)) > thresholds.MOST_POLYNOMIAL_TERMS:
            raise Unsolved("finite.long_formula", limit=thresholds.MOST_POLYNOMIAL_TERMS)
        top, bottom = _factorise(above), _factorise(below)
        # Each form comes with its number of terms, so that one far longer than another need not be built.
        forms: list[tuple[int, Callable[[], sp.Expr]]] = [(top.terms, lambda: self._factored(top, bottom))]
        if below.is_constant():
            forms.append((len(above), lambda: self._expanded(above) / self._expanded(below)))
        is_long = any(len(factor) > 2 or factor.total_degree() > 1 for factor, _ in top.factors)
        if above != below and (is_long or len(above) == above.total_degree() == 2):
            less_one = _factorise(above - below)
            if below == 1 and [times for _, times in less_one.factors] == [2]:
                # Books leave 1 - (1 - p)² as it is, though p(2 - p) is shorter.
                forms.clear()
            forms.append((less_one.terms, lambda: sp.Add(1, self._factored(less_one, bottom))))
        longest = 3 * min(terms for terms, _ in forms) + 20
        best = min((build() for terms, build in forms if terms <= longest), key=sp.count_ops)
        return usual_share(tidy(best)) if best.is_number else best

    def _expanded(self, weight: fmpz_mpoly) -> sp.Expr:
        terms = []
        for powers, times in weight.terms():
            factors = (atom ** int(k) for atom, k in zip(self.atoms, powers, strict=False) if k)
            terms.append(sp.Mul(int(times), *factors))
        return sp.Add(*terms)

    def _dominance(self, powers: Sequence[int]) -> list[int]:
        pairs = list(zip(self.atoms, powers, strict=False))
        return [sum(k for atom, k in pairs if atom.is_integer), *(-k for k in powers)]

    def _factored(self, above: _Factorisation, below: _Factorisation) -> sp.Expr:
        constant, parts = sp.S.One, []
        for side, (content, factors) in ((1, above), (-1, below)):
            constant *= sp.Integer(int(content)) ** side
            for factor, times in factors:
                # Books write 1 - p and n - 1: a factor is positive where its counts are large and other symbols small.
                _, leading = max(factor.terms(), key=lambda term: self._dominance(term[0]))
                turn = -1 if leading < 0 else 1
                constant *= turn ** int(times)
                parts.append(self._expanded(factor * turn) ** (side * int(times)))
        body = sp.Mul(*parts)
        if body.is_Add and abs(constant) != 1:
            return sp.Mul(constant, body, evaluate=False)
        return constant * body


def lowest_terms(value: Value) -> sp.Expr:
    """A sum, product or quotient of probabilities in lowest terms."""
    expression = to_sympy(value)
    if expression.is_Atom or expression.has(sp.nan, sp.oo, -sp.oo, sp.zoo):
        return expression
    ring = WeightRing(len(expression.atoms(sp.Symbol, sp.NumberSymbol, sp.Function, sp.Pow)) + 1)
    try:
        return ring.ratio(*ring.split(expression))
    except RingFull:
        return expression
