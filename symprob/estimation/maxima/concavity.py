"""Proofs that a log-likelihood is concave, by the composition rules of convex functions, perhaps in new coordinates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logarithms import split_logarithms
from symprob.exact.logic import compare
from symprob.exact.roots.isolation import constant_sign
from symprob.thresholds.estimation import LONGEST_CONCAVITY_TEST


@dataclass(frozen=True)
class _ConvexityRules:
    unknowns: tuple[sp.Symbol, ...]
    ranges: Assumptions

    def is_affine(self, expression: sp.Expr) -> bool:
        if expression.is_Add:
            return all(map(self.is_affine, expression.args))
        moving = [factor for factor in sp.Mul.make_args(expression) if factor.has(*self.unknowns)]
        if len(moving) == 1 and (moving[0].is_Symbol or moving[0].is_Add):
            return moving[0].is_Symbol or self.is_affine(moving[0])
        opened = sp.expand_mul(expression) if len(moving) > 1 else expression
        return not moving or (opened != expression and self.is_affine(opened))

    def has_curvature(self, expression: sp.Expr, way: int) -> bool:
        """Whether the expression is finite, and convex (`way` 1) or concave (-1)."""
        if self.is_affine(expression):
            return True
        if expression.is_Add:
            return all(self.has_curvature(term, way) for term in expression.args)
        scale, rest = expression.as_independent(*self.unknowns, as_Add=False)
        if scale != 1:
            return bool(sign := self.ranges.sign(scale)) and self.has_curvature(rest, way * (sign or 0))
        if isinstance(rest, sp.log):
            return self.is_log_convex(rest.args[0]) if way > 0 else self.is_log_concave(rest.args[0])
        if way > 0 and self.is_log_convex(rest):
            return True
        if rest.is_Pow and rest.exp.is_Rational and self.is_affine(rest.base):
            curvature = 1 if rest.exp * (rest.exp - 1) > 0 else -1
            return curvature == way and (bool(rest.exp.is_even and rest.exp > 0) or self.ranges.sign(rest.base) == 1)
        if rest.is_Mul and self._is_affine_square(rest):
            return way > 0
        opened = sp.expand_mul(rest, deep=False)
        return opened.is_Add and self.has_curvature(opened, way)

    def _is_affine_square(self, product: sp.Expr) -> bool:
        powers = [factor.as_base_exp() for factor in product.args]
        return all(e.is_even for _, e in powers) and self.is_affine(sp.Mul(*(b ** (e / 2) for b, e in powers)))

    def is_log_convex(self, positive: sp.Expr) -> bool:
        """Sums and products of exponentials of convex functions are log-convex, and so is the gamma function."""
        if not positive.has(*self.unknowns):
            return self.ranges.sign(positive) == 1
        if positive.is_Add or positive.is_Mul:
            return all(map(self.is_log_convex, positive.args))
        if isinstance(positive, sp.gamma):
            return self.is_affine(positive.args[0]) and self.ranges.sign(positive.args[0]) == 1
        base, exponent = positive.as_base_exp()
        fixed = not base.has(*self.unknowns) and self.ranges.sign(base) == 1
        return fixed and self.has_curvature(sp.log(base) * exponent, 1)

    def is_log_concave(self, positive: sp.Expr) -> bool:
        """A positive concave function is log-concave, and so is a normal or exponential probability of an interval."""
        normal = [node for node in positive.atoms(sp.erf) if node.has(*self.unknowns)]
        if len(normal) == 1 and self.is_affine(normal[0].args[0]):
            return any(not factored_fraction(positive / (1 + side * normal[0])).has(*self.unknowns) for side in (1, -1))
        if len(normal) == 2 and all(self.is_affine(node.args[0]) for node in normal):
            return any(self._is_normal_interval(positive, normal[0], normal[1], side) for side in (1, -1))
        if self._is_exponential_interval(positive) or self._is_log_concave_tail(positive):
            return True
        return self.has_curvature(positive, -1) and self.ranges.sign(positive) == 1

    def _is_log_concave_tail(self, positive: sp.Expr) -> bool:
        """Whether it is the integral of a log-concave function from the start of the range, as a Poisson tail is."""
        moving = positive.free_symbols & set(self.unknowns)
        if len(moving) != 1 or not positive.is_Add or self.is_affine(positive):
            return False
        (x,) = moving
        slope, start = sp.expand(derivative(positive, x)), self.ranges.interval(x).inf
        if slope.is_Add or not start.is_Rational or positive.xreplace({x: start}) != 0:
            return False
        return self.ranges.sign(slope) == 1 and self.has_curvature(split_logarithms(sp.log(slope), self.ranges), -1)

    def _is_exponential_interval(self, positive: sp.Expr) -> bool:
        """Whether it is exp(u) - exp(v) for affine u > v, whose logarithm u + ln(1 - exp(v - u)) is concave."""
        negative, rest = sp.sift(sp.Add.make_args(positive), lambda term: term.could_extract_minus_sign(), binary=True)
        if len(negative) != 1 or len(rest) != 1 or not all(map(self.is_log_convex, (rest[0], -negative[0]))):
            return False
        u, v = (split_logarithms(sp.log(term), self.ranges) for term in (rest[0], -negative[0]))
        return self.is_affine(u) and self.is_affine(v) and self.ranges.sign(sp.factor_terms(u - v)) == 1

    def _is_normal_interval(self, positive: sp.Expr, first: sp.erf, second: sp.erf, side: int) -> bool:
        """Whether it is a multiple of Φ(u) - Φ(v) for ends that never meet, which is log-concave in u and v."""
        is_multiple = not factored_fraction(positive / (first - side * second)).has(*self.unknowns)
        return is_multiple and bool(self.ranges.sign(sp.expand(first.args[0] - side * second.args[0])))

    def is_concave(self, total: sp.Expr) -> bool:
        terms = self._without_beta_functions(sp.Add.make_args(total))
        rest = sp.Add(*(term for term in terms if not self.has_curvature(term, -1)))
        if len(moving := rest.free_symbols & set(self.unknowns)) != 1:
            return not moving
        # What is left may need the help of the other terms in its one unknown, as a ln a needs that of -ln Γ(a).
        (x,) = moving
        alone = sp.Add(*(term for term in terms if term.free_symbols & set(self.unknowns) == {x}))
        interval = self.ranges.interval(x)
        short = alone.count_ops() < LONGEST_CONCAVITY_TEST
        return short and constant_sign(alone.diff(x, 2), x, interval.inf, interval.sup, self.ranges) == -1

    def _without_beta_functions(self, terms: Sequence[sp.Expr]) -> list[sp.Expr]:
        """The terms less any multiple of ln Γ(a + b + ...) - ln Γ(a) - ln Γ(b) - ..., which is concave."""
        weights, rest = {}, []
        for term in terms:
            weight, function = term.as_coeff_Mul()
            gamma = function.args[0] if isinstance(function, sp.log) else None
            if isinstance(gamma, sp.gamma) and self.is_log_convex(gamma):
                weights[gamma.args[0]] = weight
            else:
                rest.append(term)
        for whole, weight in list(weights.items()):
            parts = [part for part, other in weights.items() if other <= -weight < 0]
            if parts and (extra := whole - sp.Add(*parts)).is_number and extra >= 0:
                weights |= {whole: 0} | {part: weights[part] + weight for part in parts}
        return rest + [weight * sp.log(sp.gamma(argument)) for argument, weight in weights.items()]


def concave_coordinates(
    total: sp.Expr, unknowns: tuple[sp.Symbol, ...], ranges: Assumptions
) -> Mapping[sp.Symbol, sp.Expr] | None:
    """Coordinates in which a sum is concave, as each unknown in terms of them; they keep the unknowns' symbols.

    Besides the unknowns themselves, a scale's reciprocal is tried, with the other unknowns measured in that scale.
    """
    if _ConvexityRules(unknowns, ranges).is_concave(total):
        return {x: x for x in unknowns}
    for scale in (x for x in unknowns if ranges.sign(x) == 1):
        if any(ranges.about(x) for x in unknowns if x != scale):
            continue
        for power in (1, 2):
            change = {x: 1 / scale**power if x == scale else x / scale for x in unknowns}
            positive = ranges.without(scale).assuming(compare(scale, ">", 0))
            changed = split_logarithms(total.xreplace(change), positive)
            if _ConvexityRules(unknowns, positive).is_concave(changed):
                return change
    return None


def is_concave_in_logarithms(total: sp.Expr, unknowns: Sequence[sp.Symbol]) -> bool:
    """Whether a sum is concave in the logarithms of its unknowns, as that of paired comparisons is."""
    letters = tuple(sp.Dummy(real=True) for _ in unknowns)
    exponentials = dict(zip(unknowns, map(sp.exp, letters), strict=True))
    return _ConvexityRules(letters, Assumptions()).is_concave(total.xreplace(exponentials))


def is_hyperbolic_concave(total: sp.Expr, location: sp.Symbol, scale: sp.Symbol) -> bool:
    """Whether a sum is concave along the geodesics of the hyperbolic half-plane, as a Cauchy log-likelihood is.

    Both ln(scale) and ln(scale) - ln(ratio·scale² + (location - x)²) are, being minus Busemann functions.
    """
    spare = sp.S.Zero
    ratios: set[sp.Expr] = set()
    for term in (term for term in sp.Add.make_args(total) if term.has(location, scale)):
        weight, function = term.as_coeff_Mul()
        if function == sp.log(scale):
            spare += weight
            continue
        quadratic = function.args[0].as_poly(location, scale) if isinstance(function, sp.log) else None
        if quadratic is None or weight > 0 or not set(quadratic.monoms()) <= {(2, 0), (1, 0), (0, 0), (0, 2)}:
            return False
        a, b, c, d = map(quadratic.coeff_monomial, (location**2, location, 1, scale**2))
        if not (a > 0 and d > 0 and b**2 == 4 * a * c):
            return False
        spare, ratios = spare + weight, ratios | {d / a}
    return len(ratios) == 1 and bool(spare >= 0)
