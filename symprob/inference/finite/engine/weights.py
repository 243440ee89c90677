"""Probabilities as whole weights over a common denominator: integers, or polynomials in symbols and surds."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from symprob.errors import Unsolved
from symprob.exact.constants import is_positive
from symprob.exact.numbers import from_flint
from symprob.exact.tidy import tidy
from symprob.inference.finite.engine.values import RATIONAL, Value, symbolic

Weight = Any
_MOST_TERMS = 20_000
_MOST_FACTORED = 2_000


class Rows(NamedTuple):
    """Values whose probabilities are `weights / denominator`."""

    values: Sequence[Value]
    weights: Sequence[Weight]
    denominator: Weight = 1


class RingFull(Exception):
    """The weights have more unknown quantities than the ring has generators."""


def common_factor(first: Weight, second: Weight) -> Weight:
    if isinstance(first, int) and isinstance(second, int):
        return math.gcd(first, second)
    zero = first * 0 + second * 0
    return (first + zero).gcd(second + zero)


def common_multiple(weights: Iterable[Weight]) -> Weight:
    return reduce(lambda a, b: a if a == b else a * divided(b, common_factor(a, b)), weights, 1)


def divided(weight: Weight, factor: Weight) -> Weight:
    """The quotient, which is known to be whole."""
    if isinstance(weight, int) and isinstance(factor, int):
        return weight // factor
    return (weight + factor * 0) / factor


def _factors(weight: fmpz_mpoly) -> Any:
    """The content and the factors with their powers; of a long polynomial, only the repeated ones are sought."""
    return weight.factor() if len(weight) <= _MOST_FACTORED else weight.factor_squarefree()


class Ring:
    """Polynomials whose generators stand for the symbols and irrational numbers met so far."""

    def __init__(self, capacity: int = 8) -> None:
        self.capacity = capacity
        self.atoms: dict[sp.Expr, fmpz_mpoly] = {}

    def rows(self, values: Iterable[Value], chances: Iterable[Value]) -> Rows:
        """The values with these probabilities, less those that are impossible."""
        pairs = [(value, self.split(chance)) for value, chance in zip(values, chances, strict=True)]
        pairs = [(value, chance) for value, chance in pairs if chance[0] != 0]
        common = common_multiple(below for _, (_, below) in pairs)
        return Rows([v for v, _ in pairs], [above * divided(common, below) for _, (above, below) in pairs], common)

    def split(self, chance: Value) -> tuple[Weight, Weight]:
        """A number as a numerator and a denominator."""
        if type(chance) in RATIONAL or chance.is_Rational:
            return int(chance.numerator), int(chance.denominator)
        if chance.is_Add:
            parts = [self.split(term) for term in chance.args]
            common = common_multiple(below for _, below in parts)
            return sum(above * divided(common, below) for above, below in parts), common
        if chance.is_Mul:
            aboves, belows = zip(*map(self.split, chance.args), strict=True)
            return math.prod(aboves), math.prod(belows)
        base, exponent = chance.as_base_exp()
        if exponent.is_Integer and exponent != 1:
            above, below = self.split(base)
            times = int(exponent)
            if not isinstance(above, int) and math.comb(abs(times) + len(above) - 1, abs(times)) > _MOST_TERMS:
                raise Unsolved("finite.long_formula", limit=_MOST_TERMS)
        else:
            share, rest = exponent.as_coeff_Mul(rational=True)
            whole = base is sp.E or (rest == 1 and is_positive(base))
            above, below, times = (
                self._generator(base ** (rest / share.q) if whole else chance),
                1,
                share.p if whole else 1,
            )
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
        above, below = divided(numerator, shared), divided(denominator, shared)
        if max(len(above), len(below)) > _MOST_TERMS:
            raise Unsolved("finite.long_formula", limit=_MOST_TERMS)
        ways: list[tuple[int, Any, Any]] = [(0, _factors(above), _factors(below))]
        if below.is_constant():
            ways.append((0, None, None))
        if above != below and any(len(factor) > 2 or factor.total_degree() > 1 for factor, _ in ways[0][1][1]):
            ways.append((1, _factors(above - below), ways[0][2]))
        sizes = [sum(len(factor) for factor, _ in top[1]) if top else len(above) for _, top, _ in ways]
        forms = [
            self._expanded(above) / self._expanded(below)
            if top is None
            else sp.Add(*[1] * whole, self._factored(top, bottom))
            for (whole, top, bottom), size in zip(ways, sizes, strict=True)
            if size <= 3 * min(sizes) + 20
        ]
        best = min(forms, key=sp.count_ops)
        return tidy(best) if best.is_number else best

    def _expanded(self, weight: fmpz_mpoly) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(int(times), *(atom ** int(k) for atom, k in zip(self.atoms, powers, strict=False) if k))
                for powers, times in weight.terms()
            )
        )

    def _dominance(self, powers: Sequence[int]) -> list[int]:
        pairs = list(zip(self.atoms, powers, strict=False))
        return [sum(k for atom, k in pairs if atom.is_integer), *(-k for k in powers)]

    def _factored(self, above: Any, below: Any) -> sp.Expr:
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


def neat(value: Value) -> sp.Expr:
    """A sum, product or quotient of probabilities in lowest terms."""
    expression = symbolic(value)
    if expression.is_Atom or expression.has(sp.nan, sp.oo, -sp.oo, sp.zoo):
        return expression
    ring = Ring(len(expression.atoms(sp.Symbol, sp.NumberSymbol, sp.Function, sp.Pow)) + 1)
    try:
        return ring.ratio(*ring.split(expression))
    except RingFull:
        return expression
