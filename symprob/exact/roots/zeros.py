"""Finding sign charts: by factoring, closed forms for roots, inverse functions, and Rolle's theorem."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from math import comb, gcd, lcm

import sympy as sp
from flint import arb, fmpz_poly

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import absolute, ascending, floor, is_below, is_infinite, is_number, order, signum
from symprob.exact.derivative import derivative
from symprob.exact.factors import Factor, factored_fraction, factorisation, join_logarithms
from symprob.exact.logarithms import split_logarithms
from symprob.exact.logic import Choice
from symprob.exact.roots.deciding import UndecidedSign, exceeds, sign_of
from symprob.exact.roots.implicit_root import ImplicitRoot, implicit_roots, polynomial_root
from symprob.exact.roots.isolation import constant_sign, inner_point, monotone_pieces, monotone_roots, sign_at
from symprob.exact.roots.sign_charts import SignChart, product_chart, sorted_groups
from symprob.thresholds.exact import (
    LONGEST_CHARTED_FACTOR,
    MOST_ISOLATED_POWERS,
    MOST_PERIODS,
    MOST_SIGNED_LETTERS,
    ROLLE_DEPTH,
)

_NOT_SMOOTH = (Choice, sp.Piecewise, sp.Abs, sp.sign, sp.Min, sp.Max, sp.floor, sp.ceiling, sp.Mod)

# Rising functions, each with its inverse and the ends of its range.
_RISING = {
    sp.log: (sp.exp, -sp.oo, sp.oo),
    sp.erf: (sp.erfinv, -sp.S.One, sp.S.One),
    sp.atan: (sp.tan, -sp.pi / 2, sp.pi / 2),
    sp.asin: (sp.sin, -sp.pi / 2, sp.pi / 2),
}


@dataclass(frozen=True)
class _ChartFinder:
    """Charts on an open interval of x. A search may take `depth` more derivatives; below 0, none is made."""

    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    ranges: Assumptions
    depth: int

    def chart(self, expression: sp.Expr) -> SignChart:
        if self.x not in expression.free_symbols:
            return SignChart(signs=(sign_of(expression, self.ranges),))
        functions = [node for node in expression.atoms(sp.Function) if self.x in node.free_symbols]
        if any(isinstance(node, _NOT_SMOOTH) for node in functions):
            raise Unsolved("roots.not_isolated", expression=expression)
        constant, factors = factorisation(expression)
        moving = [factor for factor in factors if factor.letters_with(self.x)]
        fixed = sp.Mul(constant, *(factor.expression**factor.power for factor in factors if factor not in moving))
        sign = sign_of(fixed, self.ranges)
        return product_chart(sign, [(self._of_factor(f), f.power) for f in moving] if sign else [], self.ranges)

    def _of_factor(self, factor: Factor) -> SignChart:
        letter, *others = factor.letters_with(self.x)
        if len(factor.letters) > 1 and len(factor.polynomial) > LONGEST_CHARTED_FACTOR:
            raise Unsolved("roots.too_large")
        try:
            if not others:
                return self._of_polynomial(factor.coefficients(letter), letter)
            failure: Unsolved = Unsolved("roots.not_isolated", expression=factor.expression)
        except Unsolved as error:
            failure = error
        if len(others) < MOST_SIGNED_LETTERS and (sign := self._constant_sign(factor.expression)):
            return SignChart(signs=(sign,))
        if isinstance(failure, UndecidedSign):
            raise failure
        logarithms = self._as_log_difference(factor.expression)
        if logarithms != factor.expression and logarithms.is_polynomial(self.x):
            return self.chart(logarithms)
        return self.by_search(logarithms if factor.expression.has(sp.gamma) else factor.expression)

    def _as_log_difference(self, expression: sp.Expr) -> sp.Expr:
        """A difference of two products of exponential or gamma functions as that of their logarithms, of like sign."""
        if not expression.has(sp.exp, sp.gamma) or len(terms := sp.Add.make_args(expression)) != 2:
            return expression
        signs = [self._constant_sign(term) for term in terms]
        if set(signs) != {1, -1}:
            return expression
        inside = self.ranges.inside(self.x, self.low, self.high)
        return split_logarithms(sp.Add(*(s * sp.log(s * term) for s, term in zip(signs, terms, strict=True))), inside)

    def _constant_sign(self, expression: sp.Expr) -> int | None:
        return constant_sign(expression, self.x, self.low, self.high, self.ranges)

    def _of_polynomial(self, coefficients: list[sp.Expr], letter: sp.Expr) -> SignChart:
        """The chart of a polynomial in one letter, which is x or a function of it."""
        while coefficients and not (sign := sign_of(coefficients[-1], self.ranges)):
            coefficients = coefficients[:-1]
        if len(coefficients) < 2:
            return SignChart(signs=(sign,))
        stride = gcd(*(degree for degree, coefficient in enumerate(coefficients) if coefficient != 0))
        if stride > 1 and len(coefficients) <= 2 * stride + 1 and self._constant_sign(letter) == 1:
            coefficients, letter = coefficients[::stride], letter**stride
        if letter == self.x and len(coefficients) == 3 and (chart := self._of_crossing_quadratic(coefficients, sign)):
            return chart
        roots = self._polynomial_roots(coefficients)
        if letter != self.x:
            return product_chart(sign, [(self._by_inverse(letter, root), 1) for root in roots], self.ranges)
        inside = []
        for root in roots:
            if not exceeds(self.high, root, self.ranges):
                sign = -sign
            elif exceeds(root, self.low, self.ranges):
                inside.append(root)
        return SignChart(tuple(inside), tuple(sign * (-1) ** left for left in range(len(inside), -1, -1)))

    def _of_crossing_quadratic(self, coefficients: list[sp.Expr], leading: int) -> SignChart | None:
        """The chart of a quadratic in other symbols too, if its opposite signs at the ends place one root inside."""
        if not sp.Tuple(*coefficients).free_symbols:
            return None
        c, b, a = coefficients
        first, last = (
            leading if is_infinite(end) else self.ranges.sign(factored_fraction(c + b * end + a * end**2))
            for end in (self.low, self.high)
        )
        if not first or last != -first:
            return None
        radical = self.ranges.refined(sp.sqrt(factored_fraction(b**2 - 4 * a * c)))
        return SignChart((factored_fraction((-first * radical - b) / (2 * a)),), (first, -first))

    def _polynomial_roots(self, coefficients: list[sp.Expr]) -> list[sp.Expr]:
        """The real points at which a polynomial changes sign, in increasing order; it has no other real root."""
        if len(coefficients) == 2:
            return [factored_fraction(-join_logarithms(coefficients[0]) / join_logarithms(coefficients[1]))]
        if len(coefficients) == 3:
            c, b, a = coefficients
            centre = factored_fraction(-b / (2 * a))
            square = factored_fraction(centre**2 - c / a)
            if (sign := sign_of(square, self.ranges)) == 0:
                raise Unsolved("roots.double", root=centre)
            radius = self.ranges.refined(sp.sqrt(square))
            return [centre - radius, centre + radius] if sign > 0 else []
        if not all(coefficient.is_Rational for coefficient in coefficients):
            raise Unsolved("roots.high_degree", degree=len(coefficients) - 1)
        if (radicals := _roots_of_shifted_power(coefficients)) is not None:
            return radicals
        scale = lcm(*(c.q for c in coefficients)) * signum(coefficients[-1])
        whole = [int(c * scale) for c in coefficients]
        if len(pieces := fmpz_poly(whole).factor()[1]) > 1 or pieces[0][1] > 1:
            raise Unsolved("roots.high_degree", degree=len(coefficients) - 1)
        real = sum(root.imag == arb(0) for root, _ in pieces[0][0].complex_roots())
        return [polynomial_root([int(c) for c in pieces[0][0].coeffs()], k, self.x.name) for k in range(real)]

    def _by_inverse(self, letter: sp.Expr, level: sp.Expr) -> SignChart:
        """The chart of `letter - level`, by undoing the letter's outermost function."""
        if isinstance(letter, sp.sin | sp.cos):
            return self._of_sinusoid(letter, level)
        base, exponent = letter.as_base_exp()
        if letter.func in _RISING:
            inverse, least, greatest = _RISING[letter.func]
            inner, direction = letter.args[0], 1
        elif exponent != 1 and self.x not in exponent.free_symbols:
            inverse, least, greatest = (lambda value: value ** (1 / exponent)), sp.S.Zero, sp.oo
            inner, direction = base, sign_of(exponent, self.ranges)
            if self._constant_sign(base) != 1:
                raise Unsolved("roots.not_isolated", expression=letter - level)
        elif exponent != 1 and self.x not in base.free_symbols:
            inverse, least, greatest = (lambda value: sp.log(value) / sp.log(base)), sp.S.Zero, sp.oo
            inner, direction = exponent, sign_of(base - 1, self.ranges)
        else:
            raise Unsolved("roots.not_isolated", expression=letter - level)
        if not direction:
            return self.chart(1 - level)
        if not exceeds(level, least, self.ranges):
            return SignChart()
        if not exceeds(greatest, level, self.ranges):
            return SignChart(signs=(-1,))
        target, letter = inverse(level), sp.Dummy()
        if derivative((inner - target).xreplace({self.x: letter}), letter) == 1:
            line = self._of_polynomial([inner - self.x - target, sp.S.One], self.x)
            return product_chart(direction, [(line, 1)], self.ranges)
        return self.chart(direction * (inner - target))

    def _of_sinusoid(self, letter: sp.Expr, level: sp.Expr) -> SignChart:
        """The chart of `letter - level` on a bounded interval, for the sine or cosine of a linear function."""
        angle, failure = letter.args[0], Unsolved("roots.not_isolated", expression=letter - level)
        rate, ends = derivative(angle, self.x), (self.low, self.high)
        if not all(map(is_number, (rate, level, *ends))) or angle.free_symbols != {self.x}:
            raise failure
        if is_below(1, absolute(level)):
            return SignChart(signs=(order(0, level),))
        first, last = ascending(floor(angle.xreplace({self.x: end}) / (2 * sp.pi)) for end in ends)
        if last - first > MOST_PERIODS:
            raise failure
        arc = sp.asin(level) if letter.func is sp.sin else sp.acos(level)
        angles = {arc, sp.pi - arc if letter.func is sp.sin else -arc}
        start = angle.xreplace({self.x: sp.S.Zero})
        roots = {(each + 2 * sp.pi * turn - start) / rate for each in angles for turn in range(first, last + 2)}
        inside = (root for root in roots if is_below(self.low, root) and is_below(root, self.high))
        return self.from_roots(letter - level, ascending(inside))

    def _by_reciprocal(self, expression: sp.Expr) -> SignChart:
        """The chart on positive numbers, from that of the expression as a function of 1/x."""
        low, high = (sp.oo if end == 0 else 1 / end for end in (self.high, self.low))
        turned = replace(self, low=low, high=high).chart(expression.xreplace({self.x: 1 / self.x}))
        roots = []
        for point in reversed(turned.points):
            if isinstance(point, ImplicitRoot) and point.box[0].start != 0:
                box = sp.Interval.open(1 / point.box[0].end, 1 / point.box[0].start)
                equation = point.equations[0].xreplace({point.variables[0]: 1 / self.x})
                roots += implicit_roots([equation], [self.x], [box])
            else:
                roots.append(1 / point)
        return SignChart(tuple(roots), turned.signs[::-1])

    def by_search(self, expression: sp.Expr) -> SignChart:
        """The chart of a continuous expression with no closed form for its roots, by Rolle's theorem or bisection."""
        if self.depth < 0 or sp.Tuple(expression, self.low, self.high).free_symbols != {self.x}:
            raise Unsolved("roots.not_isolated", expression=expression)
        if any(self._constant_sign(sp.cos(node.args[0])) is None for node in expression.atoms(sp.tan)):
            raise Unsolved("roots.not_isolated", expression=expression)
        if _has_reciprocal_rates(expression, self.x) and not is_below(self.low, 0):
            with suppress(Unsolved):
                return self._by_reciprocal(expression)
        pieces = self._between_turns(expression) or monotone_pieces(expression, self.x, self.low, self.high)
        roots = [root for piece in pieces for root in monotone_roots(expression, self.x, *piece)]
        for cut in {end for piece in pieces for end in piece[:2]} - {self.low, self.high}:
            if (sign := sign_at(expression, self.x, cut)) is None:
                raise Unsolved("roots.not_isolated", expression=expression)
            roots += [] if sign else [cut]
        return self.from_roots(expression, [group[0] for group in sorted_groups(roots, self.ranges)])

    def _between_turns(self, expression: sp.Expr) -> list[tuple[sp.Expr, sp.Expr, int]]:
        """The intervals between turning points, each with its direction; none if those cannot be found."""
        slope = derivative(expression, self.x)
        functions = _functions(slope, self.x)
        if functions and (direction := self._constant_sign(slope)):
            return [(self.low, self.high, direction)]
        if len(sp.Add.make_args(slope)) > MOST_ISOLATED_POWERS:
            return []
        # Only a derivative with fewer functions in it is on the way to a closed form.
        depth = self.depth - 1 if len(functions) < max(2, len(_functions(expression, self.x))) else -1
        # Each derivative of P(x) + Q(x)·e^(cx) lowers the degree of P, so those come to an end by themselves.
        if len(functions) == 1 and all(isinstance(f, sp.exp) and f.exp.diff(self.x).is_number for f in functions):
            depth = self.depth if slope.xreplace(dict.fromkeys(functions, sp.Dummy())).is_polynomial(self.x) else depth
        try:
            turns = replace(self, depth=depth).chart(slope)
        except Unsolved:
            return []
        edges = pairwise((self.low, *turns.points, self.high))
        return [(*edge, sign) for edge, sign in zip(edges, turns.signs, strict=True)] if all(turns.signs) else []

    def from_roots(self, expression: sp.Expr, roots: list[sp.Expr]) -> SignChart:
        """The chart of a continuous expression whose roots are known."""
        signs = [sign_at(expression, self.x, inner_point(*edge)) for edge in pairwise((self.low, *roots, self.high))]
        if not all(signs):
            raise Unsolved("roots.not_isolated", expression=expression)
        return SignChart(tuple(roots), tuple(sign or 0 for sign in signs))


def _functions(expression: sp.Expr, x: sp.Symbol) -> set[sp.Expr]:
    """The functions and fractional powers of x in the expression."""
    powers = {power for power in expression.atoms(sp.Pow) if not power.exp.is_Integer}
    return {node for node in expression.atoms(sp.Function) | powers if x in node.free_symbols}


def _has_reciprocal_rates(expression: sp.Expr, x: sp.Symbol) -> bool:
    """Whether the functions in an expression are a few of the form e^(c/x), as a scale parameter makes them."""
    functions = _functions(expression, x)
    few = 0 < len(functions) <= ROLLE_DEPTH
    return few and all(isinstance(f, sp.exp) and (f.exp * x).is_number for f in functions)


def sign_chart(
    expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions, *, search: bool = True
) -> SignChart:
    """The chart of an expression that is smooth between `low` and `high`, but for poles.

    Unless `search` is set, only roots in closed form and roots of polynomials are found.
    """
    return _ChartFinder(x, low, high, ranges.without(x), ROLLE_DEPTH if search else -1).chart(expression)


def continuous_chart(expression: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, direction: int = 0) -> SignChart:
    """The chart of an expression with no poles, left unfactored; `direction` is set if it is strictly monotone."""
    finder = _ChartFinder(x, low, high, Assumptions(), ROLLE_DEPTH)
    if not direction:
        return finder.by_search(expression)
    return finder.from_roots(expression, monotone_roots(expression, x, low, high, direction))


def _roots_of_shifted_power(coefficients: list[sp.Expr]) -> list[sp.Expr] | None:
    """The real roots of (x - centre)ⁿ - power, where it changes sign; None for any other rational polynomial."""
    degree, leading = len(coefficients) - 1, coefficients[-1]
    centre = -coefficients[-2] / (degree * leading)
    if any(coefficients[k] != leading * comb(degree, k) * (-centre) ** (degree - k) for k in range(degree - 1, 0, -1)):
        return None
    power = (-centre) ** degree - coefficients[0] / leading
    if power == 0 and degree % 2 == 0:
        return None
    sides = [signum(power)] if degree % 2 else [-1, 1] if power > 0 else []
    return [centre + side * absolute(power) ** sp.Rational(1, degree) for side in sides]


def real_roots(expression: sp.Expr, x: sp.Symbol, interval: sp.Interval, ranges: Assumptions) -> list[sp.Expr]:
    """Every root in the interval, in increasing order; `Unsolved` unless they are certainly all.

    >>> x = sp.Symbol("x", real=True)
    >>> real_roots(x**2 - 2, x, sp.Interval(0, 2), Assumptions())
    [sqrt(2)]
    """
    chart = sign_chart(expression, x, interval.start, interval.end, ranges)
    if not all(chart.signs):
        raise Unsolved("roots.not_isolated", expression=expression)

    def at(end: sp.Expr, excluded: bool) -> list[sp.Expr]:
        value = sp.nan if excluded else expression.xreplace({x: end})
        return [] if value.has(sp.nan, sp.zoo) or sign_of(value, ranges.without(x)) else [end]

    inside = [point for point in chart.points if point not in chart.poles]
    return [*at(interval.start, interval.left_open), *inside, *at(interval.end, interval.right_open)]


def has_many_powers(expression: sp.Expr, x: sp.Symbol) -> bool:
    """Whether it has so many powers of `x` that isolating every root would be slow, and give no closed form."""
    return sum(power.base == x for power in expression.atoms(sp.Pow)) > MOST_ISOLATED_POWERS


def monotone_root(
    expression: sp.Expr, x: sp.Symbol, interval: sp.Interval, ranges: Assumptions | None = None
) -> sp.Expr:
    """The root of an expression that is continuous and strictly monotone in the interval, and has one inside it."""
    numeric = sp.Tuple(expression, interval).free_symbols == {x}
    try:
        if numeric and has_many_powers(expression, x):
            raise Unsolved("roots.too_large")
        roots = list(
            sign_chart(expression, x, interval.start, interval.end, ranges or Assumptions(), search=False).points
        )
    except Unsolved:
        if not numeric:
            raise
        roots = monotone_roots(expression, x, interval.start, interval.end, None)
    if len(roots) != 1:
        raise Unsolved("roots.not_isolated", expression=expression)
    return roots[0]
