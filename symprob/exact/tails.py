"""The tails of the gamma, beta, t and F distributions, and their quantiles, as named functions.

A tail at a number is always written through the smaller of the two tails, so that no digits cancel and
complementary probabilities add to exactly 1.
"""

from collections.abc import Callable
from typing import ClassVar

import sympy as sp
from flint import arb

from symprob.exact.balls import NO_BALL, NamedFunction
from symprob.exact.constants import is_below, is_number, number_sign
from symprob.exact.incomplete_gamma_beta import beta_at_odds, incomplete_beta, lower_gamma, upper_gamma
from symprob.exact.logic import compare
from symprob.exact.roots.newton import ball_sign
from symprob.exact.tail_inversion import beta_odds, gamma_point
from symprob.exact.unexpanded import substitute_unexpanded, without_expansion
from symprob.thresholds.exact import LARGEST_SYMPY_SHAPE, LARGEST_SYMPY_WHOLE_SHAPE

_HALF = sp.S.Half
_A, _B, _T = sp.Dummy("a", positive=True), sp.Dummy("b", positive=True), sp.Dummy("t", positive=True)


class Tail(NamedFunction):
    """The probability that a continuous variable is on one side of the last argument."""

    rising: ClassVar[bool]
    """Whether it is the lower tail."""
    ends: ClassVar[tuple[sp.Expr, sp.Expr]] = (sp.S.Zero, sp.oo)
    inverse: ClassVar[Callable[..., sp.Expr]]
    """A function of the parameters and a level: the point at which the tail equals the level."""
    opposite: ClassVar[Callable[..., sp.Expr]]
    """The other tail."""
    is_smaller: ClassVar[Callable[..., bool]]
    """For numbers: true of this tail or of the opposite one, whichever lies beyond the centre."""

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        *parameters, x = arguments
        if x in cls.ends:
            return sp.Integer(int((x == cls.ends[1]) == cls.rising))
        for point in x.atoms(Quantile):
            for level in (point.level, 1 - point.level):
                if sp.expand_mul(cls.inverse(*parameters, level) - x) == 0:
                    return level
        if x == cls.inverse(*parameters, _HALF):
            return _HALF
        if all(map(is_number, arguments)) and _is_inside(x, cls.ends) and not cls.is_smaller(*arguments):
            return 1 - cls.opposite(*arguments)
        return None

    def slope(self) -> sp.Expr:
        """The density at the last argument."""
        raise NotImplementedError

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        if argindex != len(self.args):
            raise sp.core.function.ArgumentIndexError(self, argindex)
        return self.slope() if self.rising else -self.slope()


class _GammaTail(Tail):
    def slope(self) -> sp.Expr:
        shape, x = self.args
        return substitute_unexpanded(_T ** (_A - 1) * sp.exp(-_T) / sp.gamma(_A), {_A: shape, _T: x})

    def definition(self) -> sp.Expr:
        shape, x = self.args
        far = x.is_number and number_sign(x - 2 * LARGEST_SYMPY_WHOLE_SHAPE) == 1
        if not far and not _exceeds(
            shape, LARGEST_SYMPY_WHOLE_SHAPE if (2 * shape).is_Integer else LARGEST_SYMPY_SHAPE
        ):
            return (sp.lowergamma if self.rising else sp.uppergamma)(shape, x, evaluate=False) / sp.gamma(shape)
        limits = (_T, 0, x) if self.rising else (_T, x, sp.oo)
        return sp.Integral(_T ** (shape - 1) * sp.exp(-_T), limits) / sp.gamma(without_expansion(shape))


class LowerGamma(_GammaTail):
    """The regularised lower incomplete gamma function, γ(shape, x)/Γ(shape)."""

    rising = True
    enclose = staticmethod(lower_gamma)
    inverse = staticmethod(lambda shape, level: ChiSquaredPoint(2 * shape, 1 - level) / 2)
    opposite = staticmethod(lambda shape, x: UpperGamma(shape, x))
    is_smaller = staticmethod(lambda shape, x: number_sign(x - shape) == -1)


class UpperGamma(_GammaTail):
    """The regularised upper incomplete gamma function, Γ(shape, x)/Γ(shape)."""

    rising = False
    enclose = staticmethod(upper_gamma)
    inverse = staticmethod(lambda shape, level: ChiSquaredPoint(2 * shape, level) / 2)
    opposite = staticmethod(LowerGamma)
    is_smaller = staticmethod(lambda shape, x: number_sign(x - shape) != -1)


class IncompleteBeta(Tail):
    """The regularised incomplete beta function, I_x(a, b)."""

    rising = True
    ends = (sp.S.Zero, sp.S.One)
    enclose = staticmethod(incomplete_beta)
    inverse = staticmethod(lambda a, b, level: InverseBeta(a, b, level))
    opposite = staticmethod(lambda a, b, x: IncompleteBeta(b, a, 1 - x))
    is_smaller = staticmethod(lambda a, b, x: (number_sign(x * b - (1 - x) * a) or number_sign(a - b)) != 1)

    def slope(self) -> sp.Expr:
        density = _T ** (_A - 1) * (1 - _T) ** (_B - 1) * sp.gamma(_A + _B) / (sp.gamma(_A) * sp.gamma(_B))
        return substitute_unexpanded(density, dict(zip((_A, _B, _T), self.args, strict=True)))

    def definition(self) -> sp.Expr:
        a, b, x = self.args
        if not _exceeds(a + b, LARGEST_SYMPY_SHAPE):
            return sp.betainc_regularized(a, b, 0, x)
        area = sp.Integral(_T ** (a - 1) * (1 - _T) ** (b - 1), (_T, 0, x))
        return (
            area
            * sp.gamma(without_expansion(a + b))
            / (sp.gamma(without_expansion(a)) * sp.gamma(without_expansion(b)))
        )


class TransformedBeta(Tail):
    """A tail that a change of variable turns into an incomplete beta function."""

    def in_beta_terms(self) -> sp.Expr:
        raise NotImplementedError

    def definition(self) -> sp.Expr:
        return self.in_beta_terms().replace(lambda node: isinstance(node, IncompleteBeta), IncompleteBeta.definition)


class StudentTail(TransformedBeta):
    """The probability that Student's t with k degrees of freedom is above x."""

    rising = False
    ends = (-sp.oo, sp.oo)
    inverse = staticmethod(lambda k, level: StudentPoint(k, level))
    opposite = staticmethod(lambda k, x: StudentTail(k, -x))
    is_smaller = staticmethod(lambda k, x: number_sign(x) != -1)

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        k, x = arguments
        return 1 - cls(k, -x) if not x.is_number and x.could_extract_minus_sign() else super().eval(k, x)

    @staticmethod
    def enclose(k: arb, x: arb) -> arb:
        def at(end: arb) -> arb:
            beyond = beta_at_odds(k / 2, arb(0.5), k / (end * end)) / 2 if end != 0 else arb(0.5)
            return beyond if end > 0 else 1 - beyond

        return at(x) if x.is_exact() else at(x.lower()).union(at(x.upper()))

    def slope(self) -> sp.Expr:
        scale = sp.gamma((_A + 1) / 2) / (sp.sqrt(sp.pi * _A) * sp.gamma(_A / 2))
        return substitute_unexpanded(
            scale * (1 + _T**2 / _A) ** (-(_A + 1) / 2), dict(zip((_A, _T), self.args, strict=True))
        )

    def in_beta_terms(self) -> sp.Expr:
        k, x = self.args
        both = IncompleteBeta(k / 2, _HALF, k / (k + x**2), evaluate=False)
        return sp.Piecewise((both / 2, compare(x, ">", 0)), (1 - both / 2, True))


class FTail(TransformedBeta):
    """The probability that F with d1 and d2 degrees of freedom is above x."""

    rising = False
    inverse = staticmethod(lambda d1, d2, level: FPoint(d1, d2, level))
    opposite = staticmethod(lambda d1, d2, x: FTail(d2, d1, 1 / x))
    is_smaller = staticmethod(lambda d1, d2, x: (number_sign(x - 1) or number_sign(d1 - d2)) != -1)

    @staticmethod
    def enclose(d1: arb, d2: arb, x: arb) -> arb:
        return beta_at_odds(d2 / 2, d1 / 2, d2 / (d1 * x)) if x != 0 else arb(1)

    def slope(self) -> sp.Expr:
        d1, d2, x = self.args
        return self.in_beta_terms().slope() * d1 * d2 / (d2 + d1 * x) ** 2

    def in_beta_terms(self) -> sp.Expr:
        d1, d2, x = self.args
        return IncompleteBeta(d2 / 2, d1 / 2, d2 / (d2 + d1 * x), evaluate=False)


def _is_inside(x: sp.Expr, ends: tuple[sp.Expr, sp.Expr]) -> bool:
    return is_below(ends[0], x) and is_below(x, ends[1])


def _exceeds(parameter: sp.Expr, size: int) -> bool:
    return bool(parameter.is_number) and number_sign(parameter - size) == 1


def with_tail_inverted(gap: sp.Expr, *variables: sp.Symbol) -> sp.Expr | None:
    """For a tail less a level between 0 and 1, an expression of the same sign: its argument less the quantile."""
    constant, rest = sp.expand_mul(gap).as_independent(*variables, as_Add=True)
    scale, tail = rest.as_independent(*variables, as_Add=False)
    if not isinstance(tail, Tail) or not (level := -constant / scale).is_number:
        return None
    *parameters, x = tail.args
    if sp.Tuple(*parameters).has(*variables) or not scale.is_number or not (side := number_sign(scale)):
        return None
    if number_sign(level) != 1 or number_sign(1 - level) != 1:
        return None
    return (side if tail.rising else -side) * (x - tail.inverse(*parameters, level))


class Quantile(NamedFunction):
    """The inverse of a tail: the point at which `tail` equals the last argument."""

    tail: ClassVar[Callable[..., sp.Expr]]
    ends: ClassVar[tuple[sp.Expr, sp.Expr]] = (sp.S.Zero, sp.oo)
    level = property(lambda self: self.args[-1])
    points: ClassVar[Callable[..., tuple[sp.Expr, ...]]]
    """The points at which `tail` is written with this last argument."""

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        *parameters, level = arguments
        met = (x for tail in level.atoms(Tail) if tail.is_number for x in cls.points(tail.args[-1]))
        candidates = [*(cls.ends if level.is_Integer else ()), *(x for x in met if _is_inside(x, cls.ends))]
        return next((x for x in candidates if cls.tail(*parameters, x) == level), None)


class ChiSquaredPoint(Quantile):
    """χ²_α(k), the point that chi-squared with k degrees of freedom exceeds with probability α."""

    is_positive = True
    tail = staticmethod(lambda k, x: UpperGamma(k / 2, x / 2))
    points = staticmethod(lambda x: (2 * x,))

    @staticmethod
    def enclose(k: arb, level: arb) -> arb:
        return 2 * gamma_point(k / 2, level)


class StudentPoint(Quantile):
    """t_α(k), the point that Student's t with k degrees of freedom exceeds with probability α."""

    tail = StudentTail
    ends = StudentTail.ends
    points = staticmethod(lambda x: (x, -x))

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        k, level = arguments
        side = number_sign(level - _HALF) if level.is_number else None
        if side == 0:
            return sp.S.Zero
        return -cls(k, 1 - level) if side == 1 else super().eval(k, level)

    @staticmethod
    def enclose(k: arb, level: arb) -> arb:
        if level == 0.5:
            return arb(0)
        side = ball_sign(0.5 - level)
        return side * (k / beta_odds(k / 2, arb(0.5), 2 * level.min(1 - level))).sqrt() if side else NO_BALL


class FPoint(Quantile):
    """F_α(d1, d2), the point that F exceeds with probability α."""

    is_positive = True
    tail = FTail
    points = staticmethod(lambda x: (x, 1 / x))

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        d1, d2, level = arguments
        side = number_sign(level - _HALF) if level.is_number else None
        if side == 0 and d1 == d2:
            return sp.S.One
        # Tables have only the upper points, and one spelling lets equal values cancel.
        if side == 1 or (side == 0 and _exceeds(d1 - d2, 0)):
            return 1 / cls(d2, d1, 1 - level)
        return super().eval(d1, d2, level)

    @staticmethod
    def enclose(d1: arb, d2: arb, level: arb) -> arb:
        return d2 / (d1 * beta_odds(d2 / 2, d1 / 2, level))


class InverseBeta(Quantile):
    """The x at which I_x(a, b) equals the level."""

    is_positive = True
    tail = IncompleteBeta
    ends = IncompleteBeta.ends
    points = staticmethod(lambda x: (x, 1 - x))

    @classmethod
    def eval(cls, *arguments: sp.Expr) -> sp.Expr | None:
        a, b, level = arguments
        return _HALF if a == b and level == _HALF else super().eval(a, b, level)

    @staticmethod
    def enclose(a: arb, b: arb, level: arb) -> arb:
        return 1 / (1 + 1 / beta_odds(a, b, level))
