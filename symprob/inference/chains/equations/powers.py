"""Many steps of one chain: a sweep, a power of the matrix, or a formula in the number of steps."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import sympy as sp
from flint import fmpq, fmpz, fmpz_mat, fmpz_poly

from symprob import limits
from symprob.errors import Unsolved
from symprob.exact.constants import signum
from symprob.exact.numbers import from_flint
from symprob.inference.chains.equations.fields import Element, Field
from symprob.inference.chains.states.transitions import Row, State
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.thresholds import chains as thresholds

RowOf = Callable[[State], Row]
Vector = dict[int, Element]
"""The entries that may not be 0, by place."""
S = TypeVar("S")
T = TypeVar("T")


def reached_rows(start: Row, row_of: RowOf, steps: float = math.inf) -> dict[State, Row]:
    """The equation of each state that is left within so many steps, in the order in which they are reached."""
    rows: dict[State, Row] = {}
    latest = list(start)
    while latest and steps > 0:
        rows |= {state: row_of(state) for state in latest}
        latest = list(dict.fromkeys(after for state in latest for after in rows[state] if after not in rows))
        steps -= 1
        if steps == math.inf and len(rows) > thresholds.MOST_STATES:
            raise Unsolved("chains.many_states")
    return rows


def after_steps(start: Row, row_of: RowOf, steps: int) -> Row:
    """The weight of each state after so many steps: the row vector `start` times a power of the matrix."""
    rows = reached_rows(start, row_of, steps)
    states = list(dict.fromkeys([*start, *(after for row in rows.values() for after in row)]))
    place = {state: number for number, state in enumerate(states)}
    field = Field([*start.values(), *(x for row in rows.values() for x in row.values())], division=False)
    matrix = [{place[after]: field.element(x) for after, x in rows.get(state, {}).items()} for state in states]
    vector = {place[state]: field.element(weight) for state, weight in start.items()}
    if field.is_rational:
        weights = _in_whole_numbers(vector, matrix, steps)
    else:
        swept = _swept(vector, matrix, steps, thresholds.MOST_SYMBOLIC_SWEEP_OPERATIONS)
        weights = {number: field.expression(weight) for number, weight in swept.items()}
    return {states[number]: weights[number] for number in sorted(weights) if weights[number] != 0}


def after_one_step(weights: Mapping[S, Element], row_of: Callable[[S], Mapping[T, Element]]) -> dict[T, Element]:
    """The forward recursion: each state passes its weight on in the proportions of its row."""
    following: dict[T, Element] = {}
    for state, weight in weights.items():
        for after, factor in row_of(state).items():
            following[after] = following[after] + weight * factor if after in following else weight * factor
    return following


def _swept(vector: Vector, matrix: list[Vector], steps: int, most_operations: int) -> Vector:
    if steps * sum(map(len, matrix)) > most_operations:
        raise Unsolved("chains.many_steps")
    for _ in range(steps):
        vector = after_one_step(vector, matrix.__getitem__)
    return vector


def _in_whole_numbers(vector: Vector, matrix: list[Vector], steps: int) -> dict[int, sp.Expr]:
    """The vector times a power of the matrix, over common denominators, so that no fraction is reduced on the way."""
    scale = math.lcm(*(int(entry.q) for row in matrix for entry in row.values()))
    if steps * math.log10(scale) > limits.NUMBER_DIGITS:
        raise Unsolved("chains.many_steps")
    common = reduce(fmpz.lcm, (weight.q for weight in vector.values()), fmpz(1))
    whole = {place: int((weight * common).p) for place, weight in vector.items()}
    rows = [{place: int((entry * scale).p) for place, entry in row.items()} for row in matrix]
    if len(rows) <= thresholds.MOST_STATES_FOR_POWER and steps > thresholds.STEPS_PER_STATE_FOR_POWER * len(rows):
        whole = _by_cayley_hamilton(whole, rows, steps)
    else:
        whole = _swept(whole, rows, steps, thresholds.MOST_SWEEP_OPERATIONS)
    denominator = common * fmpz(scale) ** steps
    return {place: from_flint(fmpq(weight, denominator)) for place, weight in whole.items()}


def _by_cayley_hamilton(vector: Vector, rows: list[Vector], steps: int) -> Vector:
    """A matrix satisfies its characteristic polynomial, so xⁿ may be reduced by that before the matrix is put in."""
    places = range(len(rows))
    matrix = fmpz_mat([[row.get(place, 0) for place in places] for row in rows])
    modulus, power = matrix.charpoly(), fmpz_poly([1])
    for bit in f"{steps:b}":
        power = (power * power).left_shift(int(bit)) % modulus
    factors, early = power.coeffs(), []
    for _ in factors:
        early.append([vector.get(place, 0) for place in places])
        vector = after_one_step(vector, rows.__getitem__)
    return dict(enumerate((fmpz_mat([factors]) * fmpz_mat(early)).entries())) if factors else {}


@dataclass(frozen=True)
class Recurrence:
    """The sequence with these first `terms`, in which a(k) = factors[0]·a(k − 1) + factors[1]·a(k − 2) + ⋯."""

    terms: list[sp.Expr]
    factors: list[sp.Expr]

    @classmethod
    def of(cls, terms: list[sp.Expr]) -> "Recurrence":
        """The shortest one, by Berlekamp and Massey's method. It is known to be at most half as long as the terms."""
        field = Field(terms)
        values = list(map(field.element, terms))
        current, previous, last_gap, order, shift = [field.one], [field.one], field.one, 0, 1
        for k in range(len(values)):
            gap = sum((c * values[k - j] for j, c in enumerate(current[: k + 1])), field.zero)
            if not gap:
                shift += 1
                continue
            mended = current + [field.zero] * (len(previous) + shift - len(current))
            for j, c in enumerate(previous):
                mended[j + shift] -= gap / last_gap * c
            if 2 * order <= k:
                previous, last_gap, order, shift = current, gap, k + 1 - order, 0
            current, shift = mended, shift + 1
        current += [field.zero] * (order + 1 - len(current))
        return cls(terms[:order], [field.expression(-c) for c in current[1 : order + 1]])

    @property
    def exceptions(self) -> int:
        """How many first terms the formula may miss: the multiplicity of the root 0."""
        return next((k for k, factor in enumerate(reversed(self.factors)) if factor != 0), len(self.factors))

    def characteristic(self, x: sp.Symbol) -> sp.Expr:
        order = len(self.factors)
        return x**order - sp.Add(*(factor * x ** (order - k) for k, factor in enumerate(self.factors, 1)))

    def numerator(self, x: sp.Symbol) -> sp.Expr:
        """N(x), where a(k) is the sum of the residues of xᵏN(x)/characteristic(x)."""
        order = len(self.factors)
        known = [
            a - sp.Add(*(c * b for c, b in zip(self.factors, self.terms[:k][::-1], strict=False)))
            for k, a in enumerate(self.terms)
        ]
        return sp.Add(*(value * x ** (order - 1 - k) for k, value in enumerate(known)))

    def roots(self) -> dict[sp.Expr, int]:
        """The characteristic roots other than 0, with their multiplicities."""
        x, found = sp.Dummy(), dict[sp.Expr, int]()
        for factor, times in sp.factor_list(sp.numer(sp.together(self.characteristic(x))), x)[1]:
            roots = sp.roots(factor, x, cubics=False, quartics=False) if sp.degree(factor, x) <= 4 else {}
            if len(roots) != sp.degree(factor, x):
                raise Unsolved("chains.no_formula")
            found |= {root: times for root in roots if root != 0}
        return found

    def formula(self, n: sp.Symbol, first: int) -> sp.Expr:
        """The term a(n − first), as a sum of powers of the roots."""
        x, roots, parts = sp.Dummy(), self.roots(), []
        for root, times in roots.items():
            others = x**self.exceptions * sp.Mul(*((x - other) ** k for other, k in roots.items() if other != root))
            factor = self.numerator(x) / others
            for _ in range(times - 1):
                factor = factor.diff(x) + factor * (n - first) / x
            parts.append(_power_term(factor.subs(x, root) / math.factorial(times - 1), root, n, first))
        return sp.Add(*parts)


def in_polar_form(root: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The modulus of a complex number, and its angle with the positive axis, between 0 and π."""
    across, up = root.as_real_imag()
    size = sp.sqrt(sp.expand(across**2 + up**2))
    return size, sp.acos(across / size)


def _power_term(factor: sp.Expr, root: sp.Expr, n: sp.Symbol, first: int) -> sp.Expr:
    """factor·root^(n − first) in its simplest form or, for a root that is not real, the real part of that."""
    if root.has(sp.I):
        if not root.is_number or (factor.free_symbols - {n}):
            raise Unsolved("chains.no_formula")
        real, imaginary = sp.expand(sp.radsimp(factor / root**first), complex=True).as_real_imag()
        (size, angle), side = in_polar_form(root), signum(root.as_real_imag()[1])
        return sp.expand_mul(size**n * (sp.cos(angle * n) * real - sp.sin(angle * n) * imaginary * side))
    if root.is_number:
        plain = factor / root**first
        return (lowest_terms(plain) if root.is_Rational else sp.factor(sp.expand(sp.radsimp(plain)))) * root**n
    shifts = range(min(first, 0), max(first, 0) + 3)
    forms = ((lowest_terms(factor * root ** (shift - first)), shift) for shift in shifts)
    plain, shift = min(forms, key=lambda form: sp.count_ops(form[0]))
    return plain * lowest_terms(root) ** (n - shift)
