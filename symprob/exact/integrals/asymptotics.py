"""How a function behaves at an end of an interval, as a series in a variable T that grows without bound."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import is_infinite, is_negative, is_positive
from symprob.exact.integrals.expansions import BOUNDED, SMOOTH, elementary, near
from symprob.exact.integrals.span import Span

_ZERO, _ONE = sp.S.Zero, sp.S.One
_DEPTHS = (1, 2, 3, 5, 8)
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Order:
    """exp(growth) T^power log(T)^logs, where the growth is a sum of multiples of orders that outgrow log T."""

    power: sp.Expr = _ZERO
    logs: sp.Expr = _ZERO
    growth: frozenset[tuple["Order", sp.Expr]] = frozenset()

    def __mul__(self, other: "Order") -> "Order":
        growth = _collected([*self.growth, *other.growth])
        return Order(self.power + other.power, self.logs + other.logs, frozenset(growth.items()))

    def __pow__(self, n: sp.Expr) -> "Order":
        growth = _collected((order, n * weight) for order, weight in self.growth)
        return Order(sp.expand_mul(n * self.power), sp.expand_mul(n * self.logs), frozenset(growth.items()))


CONSTANT, T, LOG = Order(), Order(_ONE), Order(_ZERO, _ONE)


def _collected(terms: Iterable[tuple[Order, sp.Expr]]) -> dict[Order, sp.Expr]:
    total: dict[Order, sp.Expr] = {}
    for order, weight in terms:
        total[order] = total[order] + weight if order in total else weight
    return {order: weight for order, weight in total.items() if weight is not _ZERO}


@dataclass(frozen=True)
class Series:
    """Terms in no order, and what is left out, which is at most a multiple of the errors."""

    terms: dict[Order, sp.Expr]
    errors: frozenset[Order] = frozenset()

    def __add__(self, other: "Series") -> "Series":
        return Series(_collected([*self.terms.items(), *other.terms.items()]), self.errors | other.errors)

    def __mul__(self, other: "Series") -> "Series":
        terms = _collected((a * b, c * d) for a, c in self.terms.items() for b, d in other.terms.items())
        errors = {a * b for p, q in ((self, other), (other, self)) for a in p.errors for b in (*q.terms, *q.errors)}
        return Series(terms, frozenset(errors))


class _Shallow(Exception):
    """What is wanted is lost in the error of the series."""


class End:
    """One end of a span, where series are taken to a given number of terms."""

    def __init__(self, span: Span, upper: bool, depth: int) -> None:
        self.span, self.depth = span, depth
        point, outward = span.ends[upper], _ONE if upper else -_ONE
        self.infinite = is_infinite(point)
        x = {T: outward} if self.infinite else _collected([(CONSTANT, point), (T**-_ONE, -outward)])
        self.known = {span.x: Series(x), BOUNDED: Series({}, frozenset([CONSTANT]))}

    def series(self, node: sp.Expr) -> Series:
        if node not in self.known:
            varies = node.has(self.span.x, BOUNDED)
            self.known[node] = self._expanded(node) if varies else Series(_collected([(CONSTANT, node)]))
        return self.known[node]

    def _expanded(self, node: sp.Expr) -> Series:
        if node.is_Add or node.is_Mul:
            return reduce(Series.__add__ if node.is_Add else Series.__mul__, map(self.series, node.args))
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
        if (plain := elementary(node)) is not None:
            return self.series(plain)
        if not node.is_Function or any(part.has(self.span.x) for part in node.args[:-1]):
            raise Unsolved("integrals.behaviour", function=node)
        return self._special(node)

    def _power(self, base: Series, n: sp.Expr) -> Series:
        if n.is_Integer and 0 < n <= 4:
            return reduce(Series.__mul__, [base] * int(n))
        order, weight, rest = self._factored(base)
        return Series({order**n: weight**n}) * self._taylor(lambda k: sp.ff(n, k) / sp.factorial(k), rest)

    def _logarithm(self, argument: Series) -> Series:
        order, weight, rest = self._factored(argument)
        # log log T is not among the orders, but it is less than any power of log T.
        slower = frozenset([LOG ** sp.Rational(1, 64)] if order.logs != 0 else [])
        large = Series(_collected([(CONSTANT, sp.log(weight)), (LOG, order.power), *order.growth]), slower)
        return large + self._taylor(lambda k: -sp.Rational((-1) ** k, k) if k else _ZERO, rest)

    def _exponential(self, argument: Series) -> Series:
        large, constant, small = self.parted(argument)
        power = large.pop(LOG, _ZERO)
        if any(self.trend(order * LOG**-_ONE) < 0 for order in large):
            raise _Shallow
        order = Order(sp.expand_mul(power), _ZERO, frozenset(large.items()))
        return Series({order: sp.exp(constant)}) * self._taylor(lambda k: 1 / sp.factorial(k), small)

    def _special(self, node: sp.Expr) -> Series:
        argument = self.series(node.args[-1])
        large = Series({order: c for order, c in argument.terms.items() if self.trend(order) > 0}, argument.errors)
        if any(not self.span.vanishes(weight) for weight in large.terms.values()):
            point, small = self.span.sign(self.leading(argument)[1]) * sp.oo, argument
        else:
            _, point, small = self.parted(argument)
        if (expansion := near(node, point, self.span, self.depth)) is not None:
            return self.series(expansion)
        if is_infinite(point) or not isinstance(node, SMOOTH):
            raise Unsolved("integrals.behaviour", function=node)
        u = sp.Dummy(real=True)
        general = node.func(*node.args[:-1], u)
        return self._taylor(lambda k: general.diff(u, k).xreplace({u: point}) / sp.factorial(k), small)

    def _taylor(self, coefficient: Callable[[int], sp.Expr], small: Series) -> Series:
        total, power = Series({}), Series({CONSTANT: _ONE})
        for k in range(self.depth):
            total, power = total + Series(_collected([(CONSTANT, coefficient(k))])) * power, power * small
        return Series(total.terms, _largest(total.errors | power.errors | power.terms.keys()))

    def parted(self, series: Series) -> tuple[dict[Order, sp.Expr], sp.Expr, Series]:
        """The terms that grow, the constant, and the part that tends to zero."""
        if not all(map(self.decays, series.errors)):
            raise _Shallow
        small = {order: weight for order, weight in series.terms.items() if self.decays(order)}
        large = {order: c for order, c in series.terms.items() if order not in small and self.trend(order) > 0}
        constant = sp.Add(*(c for order, c in series.terms.items() if order not in small and order not in large))
        return large, constant, Series(small, series.errors)

    def _factored(self, series: Series) -> tuple[Order, sp.Expr, Series]:
        """The series as weight × order × (1 + rest)."""
        order, weight = self.leading(series)
        rest = {o: c for o, c in series.terms.items() if o != order and self.decays(o * order**-_ONE)}
        return order, weight, Series(rest, series.errors) * Series({order**-_ONE: 1 / weight})

    def leading(self, series: Series) -> tuple[Order, sp.Expr]:
        """The largest order whose weight is not zero, and that weight."""
        found = self.top(series.terms)
        if found is None or not all(self.decays(error * found[0] ** -_ONE) for error in series.errors):
            raise _Shallow
        return found

    def top(self, terms: dict[Order, sp.Expr]) -> tuple[Order, sp.Expr] | None:
        while terms:
            top = reduce(lambda a, b: b if self.trend(b * a**-_ONE) > 0 else a, terms)
            tied = [order for order in terms if order == top or self.trend(order * top**-_ONE) == 0]
            if not self.span.vanishes(weight := sp.Add(*(terms[order] for order in tied))):
                return top, weight
            terms = {order: c for order, c in terms.items() if order not in tied}
        return None

    def trend(self, order: Order) -> int:
        """1, 0 or -1 as the order grows, is constant or decays."""
        if top := self.top(dict(order.growth)):
            return self.span.sign(top[1])
        return self.span.sign(order.power) or self.span.sign(order.logs)

    def decays(self, order: Order) -> bool:
        # The two cases of a power are fewer than the three of its trend.
        return self.trend(order) < 0 if order.growth or order.logs != 0 else self.span.positive(-order.power)

    def integrable(self, order: Order) -> bool:
        order = order * (T if self.infinite else T**-_ONE)
        return self.decays(order * LOG if order.logs != 0 and not is_positive(order.logs) else _without_logs(order))


def _without_logs(order: Order) -> Order:
    return Order(order.power, _ZERO, order.growth)


def _largest(orders: frozenset[Order]) -> frozenset[Order]:
    """The orders less those that are plainly smaller than another."""

    def below(a: Order, b: Order) -> bool:
        return a.growth == b.growth and a.logs == b.logs and is_negative(a.power - b.power)

    return frozenset(order for order in orders if not any(below(order, other) for other in orders))


def _deepening(function: sp.Expr, span: Span, upper: bool, read: Callable[[End, Series], _Answer]) -> _Answer:
    for depth in _DEPTHS:
        end = End(span, upper, depth)
        try:
            return read(end, end.series(function))
        except _Shallow:
            continue
    raise Unsolved("integrals.behaviour", function=function)


def limit(function: sp.Expr, span: Span, upper: bool) -> sp.Expr:
    """The limit at one end of the span, which may be infinite."""

    def read(end: End, series: Series) -> sp.Expr:
        large = Series({order: c for order, c in series.terms.items() if order != CONSTANT and not end.decays(order)})
        if all(map(span.vanishes, large.terms.values())):
            return end.parted(series)[1]
        order, weight = end.leading(series)
        return span.sign(weight) * sp.oo if end.trend(order) > 0 else end.parted(series)[1]

    point = span.ends[upper]
    if not is_infinite(point) and is_entire(function, span.x):
        return function.xreplace({span.x: point})
    return _deepening(function, span, upper, read)


def divergence(body: sp.Expr, span: Span, upper: bool) -> tuple[int, sp.Expr] | None:
    """None if the body is integrable at this end; else its sign there, and a function that it behaves like."""

    def read(end: End, series: Series) -> tuple[int, sp.Expr] | None:
        if all(end.integrable(order) for order in (*series.terms, *series.errors)):
            return None
        if not series.errors and end.top(series.terms) is None:
            return None
        order, weight = end.leading(series)
        gap = span.x if end.infinite else 1 / (span.ends[upper] - span.x)
        return None if end.integrable(order) else (span.sign(weight), weight * _written(order, gap if upper else -gap))

    if not is_infinite(span.ends[upper]) and is_entire(body, span.x):
        return None
    return _deepening(body, span, upper, read)


def _written(order: Order, t: sp.Expr) -> sp.Expr:
    return t**order.power * sp.log(t) ** order.logs * sp.exp(sp.Add(*(c * _written(o, t) for o, c in order.growth)))


def is_entire(function: sp.Expr, x: sp.Symbol) -> bool:
    """Whether the function is plainly smooth on the whole line."""
    if function.is_Atom or not function.has(x):
        return True
    if function.is_Pow:
        return bool(function.exp.is_Integer and function.exp > 0) and is_entire(function.base, x)
    smooth = isinstance(function, sp.Add | sp.Mul | sp.exp | sp.sin | sp.cos | sp.erf | sp.erfc | sp.atan)
    return smooth and all(is_entire(part, x) for part in function.args)
