"""Asymptotic expansions at an end of an interval, in a variable T that grows; and from them limits and divergence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import is_infinite, is_negative, is_positive
from symprob.exact.integrals.span import Span
from symprob.exact.integrals.special_expansions import BOUNDED, SMOOTH, expansion_near, in_basic_functions
from symprob.exact.unexpanded import unexpanded_power
from symprob.thresholds.exact import EXPANSION_LENGTHS

_ZERO, _ONE = sp.S.Zero, sp.S.One
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class _Order:
    """An order of growth, exp(growth) T^power log(T)^logs; `growth` sums multiples of orders that outgrow log T."""

    power: sp.Expr = _ZERO
    logs: sp.Expr = _ZERO
    growth: frozenset[tuple["_Order", sp.Expr]] = frozenset()

    def __mul__(self, other: "_Order") -> "_Order":
        growth = _sum_by_order([*self.growth, *other.growth])
        return _Order(self.power + other.power, self.logs + other.logs, frozenset(growth.items()))

    def __pow__(self, n: sp.Expr) -> "_Order":
        growth = _sum_by_order((order, n * weight) for order, weight in self.growth)
        return _Order(sp.expand_mul(n * self.power), sp.expand_mul(n * self.logs), frozenset(growth.items()))


CONSTANT, T, LOG = _Order(), _Order(_ONE), _Order(_ZERO, _ONE)


def _sum_by_order(terms: Iterable[tuple[_Order, sp.Expr]]) -> dict[_Order, sp.Expr]:
    total: dict[_Order, sp.Expr] = {}
    for order, weight in terms:
        total[order] = total[order] + weight if order in total else weight
    return {order: weight for order, weight in total.items() if weight is not _ZERO}


@dataclass(frozen=True)
class _AsymptoticSeries:
    """An asymptotic expansion: the coefficient of each order, and the orders of the big-O `errors`."""

    terms: dict[_Order, sp.Expr]
    errors: frozenset[_Order] = frozenset()

    def __add__(self, other: "_AsymptoticSeries") -> "_AsymptoticSeries":
        return _AsymptoticSeries(_sum_by_order([*self.terms.items(), *other.terms.items()]), self.errors | other.errors)

    def __mul__(self, other: "_AsymptoticSeries") -> "_AsymptoticSeries":
        terms = _sum_by_order((a * b, c * d) for a, c in self.terms.items() for b, d in other.terms.items())
        errors = {a * b for p, q in ((self, other), (other, self)) for a in p.errors for b in (*q.terms, *q.errors)}
        return _AsymptoticSeries(terms, frozenset(errors))


class _TooFewTerms(Exception):
    """The expansion has too few terms: what is wanted is lost in its error."""


class _SeriesAtEnd:
    """Asymptotic expansions at one end of a span, with Taylor series taken to `depth` terms."""

    def __init__(self, span: Span, upper: bool, depth: int) -> None:
        self.span, self.depth = span, depth
        point, outward = span.ends[upper], _ONE if upper else -_ONE
        self.infinite = is_infinite(point)
        x = {T: outward} if self.infinite else _sum_by_order([(CONSTANT, point), (T**-_ONE, -outward)])
        self.known = {span.x: _AsymptoticSeries(x), BOUNDED: _AsymptoticSeries({}, frozenset([CONSTANT]))}

    def series(self, node: sp.Expr) -> _AsymptoticSeries:
        if node not in self.known:
            varies = node.has(self.span.x, BOUNDED)
            self.known[node] = self._expand(node) if varies else _AsymptoticSeries(_sum_by_order([(CONSTANT, node)]))
        return self.known[node]

    def _expand(self, node: sp.Expr) -> _AsymptoticSeries:
        if node.is_Add or node.is_Mul:
            return reduce(
                _AsymptoticSeries.__add__ if node.is_Add else _AsymptoticSeries.__mul__, map(self.series, node.args)
            )
        if isinstance(node, sp.exp):
            return self._exponential(self.series(node.exp))
        if node.is_Pow and node.exp.has(self.span.x):
            return self._exponential(self.series(node.exp * sp.log(node.base)))
        if node.is_Pow:
            return self._power(self.series(node.base), node.exp)
        if isinstance(node, sp.log):
            return self._logarithm(self.series(node.args[0]))
        if isinstance(node, sp.Abs):
            return self.series(self.span.sign(self.leading(self.series(node.args[0]))[1]) * node.args[0])
        if (plain := in_basic_functions(node)) is not None:
            return self.series(plain)
        if not node.is_Function or any(part.has(self.span.x) for part in node.args[:-1]):
            raise Unsolved("integrals.behaviour", function=node)
        return self._special(node)

    def _power(self, base: _AsymptoticSeries, n: sp.Expr) -> _AsymptoticSeries:
        if n.is_Integer and 0 < n <= 4:
            return reduce(_AsymptoticSeries.__mul__, [base] * int(n))
        order, weight, rest = self._over_leading_term(base)
        leading = _AsymptoticSeries({order**n: unexpanded_power(weight, n)})
        return leading * self._taylor(lambda k: sp.ff(n, k) / sp.factorial(k), rest)

    def _logarithm(self, argument: _AsymptoticSeries) -> _AsymptoticSeries:
        order, weight, rest = self._over_leading_term(argument)
        # log log T is not among the orders, but it is less than any power of log T.
        slower = frozenset([LOG ** sp.Rational(1, 64)] if order.logs != 0 else [])
        large = _AsymptoticSeries(
            _sum_by_order([(CONSTANT, sp.log(weight)), (LOG, order.power), *order.growth]), slower
        )
        return large + self._taylor(lambda k: -sp.Rational((-1) ** k, k) if k else _ZERO, rest)

    def _exponential(self, argument: _AsymptoticSeries) -> _AsymptoticSeries:
        large, constant, small = self.split_by_growth(argument)
        power = large.pop(LOG, _ZERO)
        if any(self.trend(order * LOG**-_ONE) < 0 for order in large):
            raise _TooFewTerms
        order = _Order(sp.expand_mul(power), _ZERO, frozenset(large.items()))
        return _AsymptoticSeries({order: sp.exp(constant)}) * self._taylor(lambda k: 1 / sp.factorial(k), small)

    def _special(self, node: sp.Expr) -> _AsymptoticSeries:
        """The expansion of a special function: its known form at a singular point, or else its Taylor series."""
        argument = self.series(node.args[-1])
        large = _AsymptoticSeries(
            {order: c for order, c in argument.terms.items() if self.trend(order) > 0}, argument.errors
        )
        if any(not self.span.vanishes(weight) for weight in large.terms.values()):
            point, small = self.span.sign(self.leading(argument)[1]) * sp.oo, argument
        else:
            _, point, small = self.split_by_growth(argument)
        if (expansion := expansion_near(node, point, self.span, self.depth)) is not None:
            return self.series(expansion)
        if is_infinite(point) or not isinstance(node, SMOOTH):
            raise Unsolved("integrals.behaviour", function=node)
        u = sp.Dummy(real=True)
        general = node.func(*node.args[:-1], u)
        return self._taylor(lambda k: general.diff(u, k).xreplace({u: point}) / sp.factorial(k), small)

    def _taylor(self, coefficient: Callable[[int], sp.Expr], small: _AsymptoticSeries) -> _AsymptoticSeries:
        total, power = _AsymptoticSeries({}), _AsymptoticSeries({CONSTANT: _ONE})
        for k in range(self.depth):
            total, power = total + _AsymptoticSeries(_sum_by_order([(CONSTANT, coefficient(k))])) * power, power * small
        return _AsymptoticSeries(total.terms, _dominant_orders(total.errors | power.errors | power.terms.keys()))

    def split_by_growth(self, series: _AsymptoticSeries) -> tuple[dict[_Order, sp.Expr], sp.Expr, _AsymptoticSeries]:
        """The terms that grow, the constant, and the part that tends to zero."""
        if not all(map(self.decays, series.errors)):
            raise _TooFewTerms
        small = {order: weight for order, weight in series.terms.items() if self.decays(order)}
        large = {order: c for order, c in series.terms.items() if order not in small and self.trend(order) > 0}
        constant = sp.Add(*(c for order, c in series.terms.items() if order not in small and order not in large))
        return large, constant, _AsymptoticSeries(small, series.errors)

    def _over_leading_term(self, series: _AsymptoticSeries) -> tuple[_Order, sp.Expr, _AsymptoticSeries]:
        """The series as weight × order × (1 + rest)."""
        order, weight = self.leading(series)
        rest = {o: c for o, c in series.terms.items() if o != order and self.decays(o * order**-_ONE)}
        return order, weight, _AsymptoticSeries(rest, series.errors) * _AsymptoticSeries({order**-_ONE: 1 / weight})

    def leading(self, series: _AsymptoticSeries) -> tuple[_Order, sp.Expr]:
        """The leading order and its weight, which must outgrow the errors."""
        found = self.largest_term(series.terms)
        if found is None or not all(self.decays(error * found[0] ** -_ONE) for error in series.errors):
            raise _TooFewTerms
        return found

    def largest_term(self, terms: dict[_Order, sp.Expr]) -> tuple[_Order, sp.Expr] | None:
        """The largest order whose weight is not zero, and that weight, whatever the errors."""
        while terms:
            top = reduce(lambda a, b: b if self.trend(b * a**-_ONE) > 0 else a, terms)
            tied = [order for order in terms if order == top or self.trend(order * top**-_ONE) == 0]
            if not self.span.vanishes(weight := sp.Add(*(terms[order] for order in tied))):
                return top, weight
            terms = {order: c for order, c in terms.items() if order not in tied}
        return None

    def trend(self, order: _Order) -> int:
        """1, 0 or -1 as the order grows, is constant or decays."""
        if top := self.largest_term(dict(order.growth)):
            return self.span.sign(top[1])
        return self.span.sign(order.power) or self.span.sign(order.logs)

    def decays(self, order: _Order) -> bool:
        # The two cases of a power are fewer than the three of its trend.
        return self.trend(order) < 0 if order.growth or order.logs != 0 else self.span.is_positive(-order.power)

    def integrable(self, order: _Order) -> bool:
        """Whether a term of this order is integrable at the end, by the p-test with logarithms."""
        order = order * (T if self.infinite else T**-_ONE)
        return self.decays(order * LOG if order.logs != 0 and not is_positive(order.logs) else _without_logs(order))


def _without_logs(order: _Order) -> _Order:
    return _Order(order.power, _ZERO, order.growth)


def _dominant_orders(orders: frozenset[_Order]) -> frozenset[_Order]:
    """The orders less those that are plainly smaller than another."""

    def below(a: _Order, b: _Order) -> bool:
        return a.growth == b.growth and a.logs == b.logs and is_negative(a.power - b.power)

    return frozenset(order for order in orders if not any(below(order, other) for other in orders))


def _read_expansion(
    function: sp.Expr, span: Span, upper: bool, read: Callable[[_SeriesAtEnd, _AsymptoticSeries], _Answer]
) -> _Answer:
    """What `read` makes of the function's expansion, with more terms for as long as it has too few."""
    for depth in EXPANSION_LENGTHS:
        end = _SeriesAtEnd(span, upper, depth)
        try:
            return read(end, end.series(function))
        except _TooFewTerms:
            continue
    raise Unsolved("integrals.behaviour", function=function)


def limit_at_end(function: sp.Expr, span: Span, upper: bool) -> sp.Expr:
    """The limit at one end of the span, which may be infinite."""

    def read(end: _SeriesAtEnd, series: _AsymptoticSeries) -> sp.Expr:
        large = [c for order, c in series.terms.items() if order != CONSTANT and not end.decays(order)]
        if all(map(span.vanishes, large)):
            return end.split_by_growth(series)[1]
        order, weight = end.leading(series)
        return span.sign(weight) * sp.oo if end.trend(order) > 0 else end.split_by_growth(series)[1]

    point = span.ends[upper]
    if not is_infinite(point) and _is_entire(function, span.x):
        return function.xreplace({span.x: point})
    return _read_expansion(function, span, upper, read)


def leading_term(function: sp.Expr, span: Span) -> tuple[sp.Expr, sp.Expr]:
    """The coefficient and the order of the leading term as x tends to infinity; the first is 0 if the function is."""

    def read(end: _SeriesAtEnd, series: _AsymptoticSeries) -> tuple[sp.Expr, sp.Expr]:
        if not series.errors and end.largest_term(series.terms) is None:
            return _ZERO, _ONE
        order, weight = end.leading(series)
        return weight, _as_expression(order, span.x)

    return _read_expansion(function, span, True, read)


def divergence(body: sp.Expr, span: Span, upper: bool) -> tuple[int, sp.Expr] | None:
    """The limit comparison test: None if the body is integrable at this end; else its sign, and its leading term."""

    def read(end: _SeriesAtEnd, series: _AsymptoticSeries) -> tuple[int, sp.Expr] | None:
        if all(end.integrable(order) for order in (*series.terms, *series.errors)):
            return None
        if not series.errors and end.largest_term(series.terms) is None:
            return None
        order, weight = end.leading(series)
        gap = span.x if end.infinite else 1 / (span.ends[upper] - span.x)
        if end.integrable(order):
            return None
        return span.sign(weight), weight * _as_expression(order, gap if upper else -gap)

    if not is_infinite(span.ends[upper]) and _is_entire(body, span.x):
        return None
    return _read_expansion(body, span, upper, read)


def _as_expression(order: _Order, t: sp.Expr) -> sp.Expr:
    growth = sp.Add(*(weight * _as_expression(inner, t) for inner, weight in order.growth))
    return t**order.power * sp.log(t) ** order.logs * sp.exp(growth)


def _is_entire(function: sp.Expr, x: sp.Symbol) -> bool:
    """Whether the function is plainly smooth on the whole line."""
    if function.is_Atom or not function.has(x):
        return True
    if function.is_Pow:
        return bool(function.exp.is_Integer and function.exp > 0) and _is_entire(function.base, x)
    smooth = isinstance(function, sp.Add | sp.Mul | sp.exp | sp.sin | sp.cos | sp.erf | sp.erfc | sp.atan)
    return smooth and all(_is_entire(part, x) for part in function.args)
