"""The general term of a series, sorted into the kinds of factor that decide how it is summed."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import pairwise, product

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_positive
from symprob.exact.derivative import linear_slope
from symprob.exact.series.factorials import gamma_arguments, gammas_cancelled, gammas_reduced
from symprob.thresholds.exact import HIGHEST_POLYNOMIAL_BINOMIAL, LARGEST_FACTORIAL_IN_SERIES

INCOMPLETE = (sp.uppergamma, sp.lowergamma)
BOUNDED = (sp.sin, sp.cos, sp.erf, sp.erfc, sp.atan, sp.tanh)


class SeriesKind(Enum):
    """The standard series or the method that gives a sum, with the sentence that names it."""

    CONSTANT = "series.constant"
    POLYNOMIAL = "series.polynomial"
    GEOMETRIC = "series.geometric"
    DIFFERENTIATED = "series.differentiated"
    LOGARITHMIC = "series.logarithmic"
    EXPONENTIAL = "series.exponential"
    INCOMPLETE = "series.incomplete"
    MULTISECTION = "series.multisection"
    BINOMIAL = "series.binomial"
    NEGATIVE_BINOMIAL = "series.negative_binomial"
    VANDERMONDE = "series.vandermonde"
    GAUSS = "series.gauss"
    BESSEL = "series.bessel"
    HYPERGEOMETRIC = "series.hypergeometric"
    HALF = "series.half"
    TELESCOPING = "series.telescoping"
    HARMONIC = "series.harmonic"
    ZETA = "series.zeta"
    COTANGENT = "series.cotangent"
    GOSPER = "series.gosper"
    TERMS = "series.terms"
    STATED = "series.stated"
    DIVERGENT = "series.divergent"


@dataclass(frozen=True)
class FactorialMoments:
    """A sum as `weights[m]` times a standard series with j(j - 1)...(j - m + 1) in its jth term, plus `corrections`.

    `size` is the exponent of a binomial series.
    """

    weights: tuple[sp.Expr, ...]
    corrections: tuple[sp.Expr, ...] = ()
    size: sp.Expr = sp.S.Zero


@dataclass(frozen=True)
class SummedTerm:
    """The sum of one term as a few addends, with the kind and the argument of the standard series used.

    The method fails where one of its `divisors` vanishes, even if that has cancelled from the addends.
    A `delicate` one rests on sympy or on a cancellation of poles, so it is compared with the series before use.
    """

    kind: SeriesKind
    addends: tuple[sp.Expr, ...]
    argument: sp.Expr | None = None
    divisors: tuple[sp.Expr, ...] = ()
    delicate: bool = False
    moments: FactorialMoments | None = None


@dataclass(frozen=True)
class GeneralTerm:
    """`coefficient * numerator / denominator * powers * gammas * rest`, as a function of the integer k.

    The numerator and denominator are polynomials, `powers` have constant bases and linear exponents, and the gamma
    functions have linear arguments.
    """

    k: sp.Symbol
    expression: sp.Expr
    coefficient: sp.Expr
    numerator: sp.Expr
    denominator: sp.Expr
    powers: tuple[tuple[sp.Expr, sp.Expr], ...]
    gammas: tuple[tuple[sp.Expr, int], ...]
    rest: sp.Expr

    def scale(self, at: sp.Expr) -> sp.Expr:
        """The coefficient times the powers."""
        return self.coefficient * sp.Mul(*(base ** exponent.xreplace({self.k: at}) for base, exponent in self.powers))

    def core(self, at: sp.Expr) -> sp.Expr:
        """The coefficient times the powers and the gamma functions."""
        return self.scale(at) * sp.Mul(*(sp.gamma(sp.expand(x.xreplace({self.k: at}))) ** e for x, e in self.gammas))

    @cached_property
    def base(self) -> sp.Expr:
        """The ratio of successive values of the powers."""
        return sp.Mul(*(base ** exponent.diff(self.k) for base, exponent in self.powers))

    @cached_property
    def ratio(self) -> tuple[sp.Expr, tuple[sp.Expr, ...], tuple[sp.Expr, ...]]:
        """z, a and b such that successive values of the core have the ratio z Π(k + a) / Π(k + b)."""
        z, shifts = self.base, Counter[sp.Expr]()
        for argument, power in self.gammas:
            slope, offset = argument.diff(self.k), argument.xreplace({self.k: sp.S.Zero})
            z *= slope ** (slope * power)
            for place in range(slope) if slope > 0 else range(slope, 0):
                shifts[(offset + place) / slope] += power if slope > 0 else -power
        return z, tuple(shifts.elements()), tuple((-shifts).elements())

    @cached_property
    def multipliers(self) -> list[sp.Expr]:
        """The bases of the rest that have positive powers, so that the term's modulus grows with theirs."""
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(self.rest))
        return [base for base, power in powers if is_positive(power)]

    def enlarged(self, bounds: dict[sp.Expr, sp.Expr]) -> sp.Expr:
        """The term with bounds in the place of some multipliers."""
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(self.expression))
        return sp.Mul(*(bounds.get(base, base) ** power for base, power in powers))

    def differences(self, at: sp.Expr) -> list[sp.Expr]:
        """The numerator and its successive forward differences."""
        row = [self.numerator.xreplace({self.k: at + step}) for step in range(exact_degree(self.numerator, self.k) + 1)]
        found = []
        while row:
            found.append(row[0])
            row = [sp.expand(later - earlier) for earlier, later in pairwise(row)]
        return found

    def without_denominator(self) -> "GeneralTerm | None":
        """The same term with the linear factors of its denominator taken into its gamma functions."""
        if self.denominator == 1:
            return self
        gammas: dict[sp.Expr, int] = defaultdict(int, self.gammas)
        constant, factors = sp.factor_list(self.denominator, self.k)
        for factor, power in factors:
            if (slope := factor.diff(self.k)).has(self.k):
                return None
            monic = sp.expand(factor / slope)
            side = -1 if any((argument + monic).is_Integer for argument in gammas) else 1
            constant *= (side * slope) ** power
            gammas[side * monic] += power
            gammas[side * monic + 1] -= power
        left, polynomial = gammas_cancelled(gammas)
        return replace(
            self,
            coefficient=self.coefficient / constant,
            numerator=self.numerator * polynomial,
            denominator=sp.S.One,
            gammas=tuple(left.items()),
        )


def exact_degree(polynomial: sp.Expr, k: sp.Symbol) -> int:
    """The exact degree of a polynomial, and 0 for a constant."""
    return max(sp.degree(polynomial, k), sp.S.Zero).p if polynomial.has(k) else 0


def _multiply_out(body: sp.Expr, k: sp.Symbol) -> list[sp.Expr]:
    """The body multiplied out, except for its rational functions of k."""
    if not body.has(k) or body.is_rational_function(k):
        return [body]
    if body.is_Add:
        rational, others = sp.sift(body.args, lambda term: bool(term.is_rational_function(k)), binary=True)
        return [sp.Add(*rational), *(part for term in others for part in _multiply_out(term, k))]
    if isinstance(body, sp.binomial) and body.args[1].is_Integer and body.args[1] <= HIGHEST_POLYNOMIAL_BINOMIAL:
        return [sp.expand_func(body)]
    if isinstance(body, sp.log) and (expanded := sp.expand_log(body, deep=False)) != body:
        return _multiply_out(expanded, k)
    if body.is_Mul:
        return [sp.Mul(*parts) for parts in product(*(_multiply_out(factor, k) for factor in body.args))]
    if body.is_Pow and body.exp.is_Integer and body.exp > 1 and body.base.is_Add:
        return _multiply_out(sp.expand_multinomial(body, deep=False), k)
    return [body]


def terms_of(body: sp.Expr, k: sp.Symbol, within: Assumptions) -> list[GeneralTerm]:
    """The terms whose total is the body; those that differ only in a rational function of k are one term."""
    rational: dict[sp.Expr, sp.Expr] = defaultdict(int)
    for part in _multiply_out(body, k):
        factors = sp.Mul.make_args(part)
        plain, others = sp.sift(factors, lambda f: not f.has(k) or bool(f.is_rational_function(k)), binary=True)
        rational[sp.Mul(*others)] += sp.Mul(*plain)
    terms = [_sort_factors(factor, others, k, within) for others, factor in rational.items() if factor != 0]
    return [term for term in terms if term.coefficient != 0 and term.numerator != 0]


def _sort_factors(rational: sp.Expr, others: sp.Expr, k: sp.Symbol, within: Assumptions) -> GeneralTerm:
    expression = rational * others
    coefficient, rational = rational.as_independent(k, as_Add=False)
    gammas: dict[sp.Expr, int] = defaultdict(int)
    powers, functions, rest = [], [], []
    for factor in sp.Mul.make_args(others) if others != 1 else ():
        base, exponent = (factor.base, factor.exp) if factor.is_Pow else factor.as_base_exp()
        arguments = [(sp.expand(x), power * exponent) for x, power in gamma_arguments(base)]
        slopes = [linear_slope(x, k) for x, _ in arguments]
        if not base.has(k) and linear_slope(exponent, k) is not None:
            powers.append((base, sp.expand(exponent)))
        elif arguments and exponent.is_Integer and all(slope is not None and slope.is_Integer for slope in slopes):
            functions.append(factor)
            for argument, power in arguments:
                gammas[argument] += int(power)
        else:
            rest.append(factor)
    left, above, below = gammas_reduced(gammas)
    if all(_has_no_pole(x, k, within) for x, power in left.items() if power > 0) and 0 not in within.signs(below):
        if any(x.is_Integer and x > LARGEST_FACTORIAL_IN_SERIES for x in left):
            raise Unsolved("series.too_long")
        constant, varying = (above / below).as_independent(k, as_Add=False)
        coefficient *= constant * sp.Mul(*(sp.gamma(x) ** power for x, power in left.items() if not x.has(k)))
        rational *= varying
    else:
        left, rest = {}, rest + functions
    numerator, denominator = (rational, sp.S.One) if rational.is_polynomial(k) else sp.fraction(sp.factor(rational))
    top, numerator = numerator.as_independent(k, as_Add=False)
    bottom, denominator = denominator.as_independent(k, as_Add=False)
    coefficient = coefficient * top / bottom
    varying_gammas = tuple((x, power) for x, power in left.items() if x.has(k))
    return GeneralTerm(k, expression, coefficient, numerator, denominator, tuple(powers), varying_gammas, sp.Mul(*rest))


def _has_no_pole(argument: sp.Expr, k: sp.Symbol, within: Assumptions) -> bool:
    """Whether the gamma function has no pole there."""
    offset = argument.xreplace({k: sp.S.Zero})
    return (offset.is_Rational and not offset.is_Integer) or within.sign(argument) == 1
