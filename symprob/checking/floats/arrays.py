"""Expressions evaluated in floating point, at many points at once. What has no real value is `nan`."""

import math
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from sympy.core.relational import Relational

from symprob.checking.floats.integrals_and_sums import integral_or_sum
from symprob.errors import Unsolved
from symprob.exact.balls import BALL_FUNCTIONS, NO_BALL, ball
from symprob.exact.logic import Choice, Distinct, Ranked
from symprob.exact.numbers import Label
from symprob.exact.precision import working_precision
from symprob.thresholds.checking import BALL_POINTS

Array = Any
"""A numpy array of floats or truth values, or a scalar that stands for one."""

# Asking sympy whether a value `is_infinite` would make it evaluate any sums and integrals in it.
INFINITIES = (sp.oo, -sp.oo)
_NEGLIGIBLE, _LOG_REACH = 1e-40, 500
_LOG_GAMMAS = np.array([np.inf, *map(math.lgamma, range(1, 2000))])


def _elementwise(function: Callable[..., float], *arguments: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arguments), 1)(*arguments), float)


_ELEMENTWISE: dict[type, Callable[..., Array]] = {
    **{getattr(sp, name): getattr(np, name) for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "sign")},
    **{getattr(sp, f"a{name}"): getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    sp.Abs: np.abs,
    sp.erf: lambda x: _elementwise(math.erf, x),
    sp.erfc: lambda x: _elementwise(math.erfc, x),
    sp.Min: lambda *terms: reduce(np.minimum, terms),
    sp.Max: lambda *terms: reduce(np.maximum, terms),
    sp.And: lambda *events: reduce(np.logical_and, events),
    sp.Or: lambda *events: reduce(np.logical_or, events),
    sp.Not: np.logical_not,
    sp.ITE: np.where,
    Choice: np.where,
    # A tuple is only ever ranked or counted, so it is sorted once.
    sp.Tuple: lambda *terms: np.sort(np.stack(np.broadcast_arrays(*terms), -1), -1),
    Ranked: lambda terms, low, high: terms[..., int(low) - 1 : int(high)].sum(-1),
    Distinct: lambda terms: 1.0 + np.count_nonzero(np.diff(terms), -1),
}

# The arguments of the gamma functions above and below the line.
_GAMMA_RATIOS: dict[type, Callable[..., tuple[list[Array], list[Array]]]] = {
    sp.gamma: lambda x: ([x], []),
    sp.factorial: lambda n: ([n + 1], []),
    sp.binomial: lambda n, k: ([n + 1], [k + 1, n - k + 1]),
    sp.beta: lambda a, b: ([a, b], [a + b]),
    sp.RisingFactorial: lambda x, n: ([x + n], [x]),
    sp.FallingFactorial: lambda x, n: ([x + 1], [x - n + 1]),
}
_VECTORISED = {*_ELEMENTWISE, *_GAMMA_RATIOS, sp.log, sp.floor, sp.ceiling}


class Uncertified(sp.Expr):
    """An unevaluated integral or sum, whose value is to come from quadrature in floating point, uncertified."""

    is_commutative = is_real = is_number = True

    def enclosure(self) -> arb:
        slow = {type(node) for node in self.atoms(sp.Function)} & BALL_FUNCTIONS.keys() - _VECTORISED
        return NO_BALL if slow else arb(float(integral_or_sum(self.args[0], ArrayEvaluator({}))))


def with_uncertified_integrals(value: sp.Basic) -> sp.Basic:
    """The value with each constant integral or sum left to quadrature, which is quicker than certifying it."""
    return value.xreplace(
        {node: Uncertified(node) for node in value.atoms(sp.Integral, sp.Sum) if not node.free_symbols}
    )


@lru_cache(maxsize=4096)
def enclosure_of(number: sp.Basic) -> arb:
    """A ball around a constant that is as sharp as a float, if any precision within reason makes it so."""
    for precision in (70, 200) if number.has(sp.Integral, sp.Sum) else (70, 400, 4000):
        with working_precision(precision):
            enclosure = ball(number)
        if not isinstance(enclosure, arb):
            return NO_BALL
        if enclosure.rel_accuracy_bits() > 55 or enclosure.is_zero():
            break
    return enclosure


@lru_cache(maxsize=4096)
def _float_log_and_sign(number: sp.Expr) -> tuple[float, float, float]:
    enclosure = enclosure_of(number)
    if enclosure.contains(0) and abs(enclosure) < _NEGLIGIBLE:
        return 0.0, -math.inf, 0.0
    if enclosure.rel_accuracy_bits() <= 55:
        return math.nan, math.nan, math.nan
    with working_precision(70):
        return float(enclosure), float(abs(enclosure).log()), float(enclosure.sgn())


def float_value(value: sp.Expr) -> float:
    """A constant as a float; a label is a number that no model is likely to use."""
    if isinstance(value, Label):
        return zlib.crc32(value.name.encode()) + 1 / math.pi
    if value.is_Rational and max(abs(value.p), value.q) < 2**1000:
        return float(value.p / value.q)
    if value in INFINITIES:
        return float(value)
    if math.isnan(found := _float_log_and_sign(value)[0]) and not value.has(Uncertified):
        stated = {
            node: integral_or_sum(node, ArrayEvaluator({}))
            for node in value.atoms(sp.Integral, sp.Sum)
            if node.is_number
        }
        if stated and np.isfinite(list(stated.values())).all():
            return float_value(value.xreplace({node: sp.Rational(float(x)) for node, x in stated.items()}))
    return found


def float_rows(points: Iterable[Iterable[sp.Expr]]) -> Array:
    return np.array([[*map(float_value, point)] for point in points])


@lru_cache(maxsize=4096)
def is_beyond_floats(side: sp.Basic) -> bool:
    """Whether this is a constant with no float, or with too few floats around it to tell what lies on each side."""
    if isinstance(side, Label) or not side.is_number or side in INFINITIES:
        return False
    _, size, sign = _float_log_and_sign(side)
    return not (sign == 0 or abs(size) < _LOG_REACH)


def is_extreme(node: sp.Basic) -> bool:
    """Whether an expression is the least or the greatest of some terms."""
    return isinstance(node, Ranked) and node.low == node.high and node.low in (1, len(node.terms))


def _log_gamma(x: Array) -> tuple[Array, Array]:
    """The logarithm of |Γ(x)|, and the sign of Γ(x)."""
    if np.all((x == np.floor(x)) & (x < len(_LOG_GAMMAS))):
        return _LOG_GAMMAS[np.maximum(x, 0).astype(int)], np.where((x > 0) | (x % 2 == 0), 1.0, -1.0)
    pole = ((x <= 0) & (x == np.floor(x))) | (x > 1e300)
    size = np.where(pole, np.inf, _elementwise(math.lgamma, np.where(pole, 1.0, x)))
    return size, np.where((x > 0) | (np.floor(x) % 2 == 0), 1.0, -1.0)


class ArrayEvaluator:
    """Evaluates expressions at many points, where the symbols have the `known` arrays or expressions for values.

    Numbers that differ by less than `tolerance`, relatively, count as equal, so that 0.1 + 0.2 is 0.3.
    """

    def __init__(self, known: Mapping[sp.Basic, Any], tolerance: float = 1e-13) -> None:
        self.known, self.tolerance = dict(known), tolerance
        self._values: dict[sp.Basic, Array] = {}

    @staticmethod
    def of_rows(symbols: Sequence[sp.Basic], rows: Array) -> "ArrayEvaluator":
        return ArrayEvaluator(dict(zip(symbols, rows.T, strict=True)))

    def with_values(self, more: Mapping[sp.Basic, Any]) -> "ArrayEvaluator":
        return ArrayEvaluator({**self.known, **more}, self.tolerance)

    def __call__(self, node: sp.Basic) -> Array:
        if node in self.known:
            found = self.known[node]
            return self(found) if isinstance(found, sp.Basic) else found
        if node not in self._values:
            self._values[node] = self._evaluate(node)
        return self._values[node]

    def equal(self, left: Array, right: Array) -> Array:
        return (left == right) | (np.abs(left - right) <= self.tolerance * np.minimum(np.abs(left), np.abs(right)))

    def whole(self, x: Array) -> Array:
        """The numbers, with those that rounding has moved off an integer put back."""
        return np.where(self.equal(x, np.round(x)), np.round(x), x)

    def _evaluate(self, node: sp.Basic) -> Array:
        if node is sp.true or node is sp.false:
            return np.bool_(bool(node))
        if isinstance(node, Label) or (isinstance(node, sp.Expr) and node.is_number):
            return np.float64(float_value(node))
        if isinstance(node, sp.Piecewise):
            found: Array = np.nan
            for value, condition in reversed(node.args):
                found = np.where(self(condition), self(value), found)
            return found
        if isinstance(node, sp.log):
            size, sign = self.log_and_sign(node.args[0])
            return np.where(sign < 0, np.nan, size)
        if node.func in _GAMMA_RATIOS:
            return self.whole(self._from_logs(node))
        if not (node.is_Add or node.is_Mul or node.is_Pow or isinstance(node, Relational)):
            return self._apply_function(node)
        parts = [self(part) for part in node.args]
        if isinstance(node, Relational):
            return self._compare(node, *parts)
        if node.is_Add:
            return self._sum(node, parts)
        found = reduce(np.multiply, parts) if node.is_Mul else np.power(*parts)
        return found if np.isfinite(found).all() else np.where(np.isfinite(found), found, self._from_logs(node))

    def _sum(self, node: sp.Add, terms: Sequence[Array]) -> Array:
        """The total, which is 0 where only rounding is left of it."""
        total = sum(terms)
        cancelled = (abs(total) < self.tolerance * abs(terms[0])) & (total != 0)
        # Sympy is slow to say that a new sum is an integer, so it is asked last.
        return np.where(cancelled, 0.0, total) if np.any(cancelled) and not node.is_integer else total

    def _compare(self, relation: Relational, left: Array, right: Array) -> Array:
        if any(map(is_beyond_floats, relation.args)):
            raise Unsolved("checking.no_evaluation", expression=relation)
        unrounded = isinstance(relation.rhs, Label) or (relation.lhs.is_integer and relation.rhs.is_integer)
        equal = np.equal(left, right) if unrounded else self.equal(left, right)
        sign = relation.rel_op
        if sign in ("==", "!="):
            return equal if sign == "==" else ~equal
        strictly = left < right if "<" in sign else left > right
        return strictly | equal if "=" in sign else strictly & ~equal

    def _apply_function(self, node: sp.Basic) -> Array:
        if node.func in (sp.floor, sp.ceiling):
            return (np.floor if node.func is sp.floor else np.ceil)(self.whole(self(node.args[0])))
        if node.func is sp.Mod:
            # Floats this large have no remainder to speak of; a few of them are only the far tail.
            large = np.abs(self(node.args[0])) > 1e13
            if np.count_nonzero(large) > 0.45 * np.size(large):
                raise Unsolved("checking.no_evaluation", expression=node)
            ratio = self.whole(self(node.args[0]) / self(node.args[1]))
            return np.where(ratio == np.floor(ratio), 0.0, np.mod(*map(self, node.args)))
        if is_extreme(node):
            return reduce(np.minimum if node.low == 1 else np.maximum, map(self, node.terms))
        if node.func in (sp.sin, sp.cos):
            angle = self(node.args[0])
            found = _ELEMENTWISE[node.func](angle)
            return np.where(np.abs(found) < self.tolerance * np.minimum(np.abs(angle), 1e4), 0.0, found)
        if node.func in _ELEMENTWISE:
            return _ELEMENTWISE[node.func](*map(self, node.args))
        if isinstance(node, sp.Integral | sp.Sum):
            return integral_or_sum(node, self)
        if node.func not in BALL_FUNCTIONS or np.broadcast(*map(self, node.args)).size > BALL_POINTS:
            raise Unsolved("checking.no_evaluation", expression=node)
        return _elementwise(
            lambda *numbers: float(BALL_FUNCTIONS[node.func](*map(arb, numbers))), *map(self, node.args)
        )

    def _from_logs(self, node: sp.Expr) -> Array:
        size, sign = self.log_and_sign(node)
        return sign * np.exp(size)

    def log_and_sign(self, node: sp.Basic) -> tuple[Array, Array]:
        """The logarithm of the expression's size, and its sign. They survive where the value would overflow."""
        if isinstance(self.known.get(node), sp.Basic):
            return self.log_and_sign(self.known[node])
        if node.is_number and not node.has(*INFINITIES, sp.Integral, sp.Sum):
            return np.float64(_float_log_and_sign(node)[1]), np.float64(_float_log_and_sign(node)[2])
        if node.is_Mul:
            sizes, signs = zip(*map(self.log_and_sign, node.args), strict=True)
            return sum(sizes), reduce(np.multiply, signs)
        if node.is_Pow:
            (size, sign), exponent = self.log_and_sign(node.base), self(node.exp)
            return np.where(exponent == 0, 0.0, size * exponent), np.where(sign < 0, (-1.0) ** exponent, 1.0)
        if isinstance(node, sp.exp):
            return self(node.args[0]), np.float64(1)
        if isinstance(node, sp.Abs):
            return self.log_and_sign(node.args[0])[0], np.float64(1)
        if isinstance(node, Choice):
            branches = zip(self.log_and_sign(node.then), self.log_and_sign(node.otherwise), strict=True)
            return tuple(np.where(self(node.condition), *pair) for pair in branches)
        if node.func in _GAMMA_RATIOS:
            above, below = (list(map(_log_gamma, side)) for side in _GAMMA_RATIOS[node.func](*map(self, node.args)))
            size = sum(part for part, _ in above) - sum(part for part, _ in below)
            return size, reduce(np.multiply, [sign for _, sign in (*above, *below)])
        value = self(node)
        size, sign = np.log(np.abs(value)), np.sign(value)
        return self._log_of_sum(node, size, sign) if node.is_Add and not np.isfinite(size).all() else (size, sign)

    def _log_of_sum(self, node: sp.Add, size: Array, sign: Array) -> tuple[Array, Array]:
        terms = [self.log_and_sign(term) for term in node.args]
        top = reduce(np.maximum, [term_size for term_size, _ in terms])
        total = sum(term_sign * np.exp(term_size - top) for term_size, term_sign in terms)
        extreme = np.isfinite(top) & (np.abs(top) > 700)
        return np.where(extreme, top + np.log(np.abs(total)), size), np.where(extreme, np.sign(total), sign)

    def log(self, node: sp.Expr) -> Array:
        """The logarithm of a density or a probability, which counts as zero where it has no value."""
        size, sign = self.log_and_sign(node)
        return np.where(np.isnan(size) | ~(sign >= 0), -np.inf, size)
