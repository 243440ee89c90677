"""The tails and critical values of the laws that pivots have: normal, t, chi-squared, F, and that of a maximum."""

from collections.abc import Iterator, Sequence

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, applied, function, show
from symprob.derivation.steps import Line, Step, step
from symprob.exact.constants import is_below, is_number, maximum, minimum
from symprob.exact.special_functions import standard_normal_quantile
from symprob.exact.tails import ChiSquaredPoint, FPoint, StudentPoint
from symprob.families.bounded import Beta
from symprob.families.distribution import Distribution
from symprob.families.half_line import ChiSquared, FRatio
from symprob.families.whole_line import Normal, StudentT
from symprob.statistics.worked import Worked, constant, named
from symprob.thresholds.statistics import DIGITS_SHOWN
from symprob.thresholds.sums_and_integrals import LAST_TABULATED_SCORE

STANDARD_NORMAL = Normal.of(0, 1)
_POINTS: dict[type, type[sp.Function]] = {StudentT: StudentPoint, ChiSquared: ChiSquaredPoint, FRatio: FPoint}


def is_symmetric(law: Distribution) -> bool:
    return isinstance(law, Normal | StudentT)


def written_law(law: Distribution) -> Formula:
    """The law, with degrees of freedom that are not whole as decimals."""
    return applied(type(law).__name__, *map(book_number, law.parameters)) if type(law) in _POINTS else law.written


def above(law: Distribution, x: sp.Expr) -> sp.Expr:
    """The probability of a value above x. The only beta law here is Beta(n, 1), that of the greatest of n uniforms."""
    if isinstance(law, Beta):
        return 1 - minimum(maximum(x, 0), 1) ** law.a
    below = law.cdf(x) if isinstance(law, Normal) else law.named_cdf(x)
    assert below is not None
    return 1 - below


def written_tail(law: Distribution, sign: str, x: Formula) -> list[Formula]:
    """The probability of a value on one side of x by the distribution function, if books have a formula for that."""
    if not isinstance(law, Normal | Beta):
        return []
    below = x**law.a if isinstance(law, Beta) else function("Phi", x)
    return [show(1) - below if sign == ">=" else below]


def tail_by_table(law: Distribution, sign: str, x: sp.Expr) -> list[Formula]:
    """That probability at a number, and then with the value of Φ put in."""
    forms = written_tail(law, sign, book_number(x))
    if not (isinstance(law, Normal) and is_number(x)):
        return forms
    if sign == ">=" and is_below(x, LAST_TABULATED_SCORE):
        # The subtraction cancels the leading nines, so there are as many more digits.
        nines = sum(is_below(above(law, x), sp.Rational(1, 10**place)) for place in range(1, DIGITS_SHOWN))
        return [*forms, show(1) - book_number(1 - above(law, x), digits=DIGITS_SHOWN + nines)]
    return [*forms, book_number(above(law, x) if sign == ">=" else 1 - above(law, x))]


def upper_point(law: Distribution, tail: sp.Expr) -> Worked:
    """The point that is exceeded with this probability, as tables name it."""
    if isinstance(law, Beta):
        return constant(1 - tail) ** (constant(1) / constant(law.a))
    if isinstance(law, Normal):
        return _tabulated(function("NormalPoint", book_number(tail)), standard_normal_quantile(1 - tail))
    point, arguments = _POINTS[type(law)], (*law.parameters, tail)
    return _tabulated(function(point.__name__, *map(book_number, arguments)), point(*arguments))


def _point_line(law: Distribution, level: sp.Expr) -> Line:
    point = upper_point(law, level)
    if not is_number(point.value):
        return point.letters
    if isinstance(law, FRatio) and is_below(sp.S.Half, level):
        # Tables of F have only the far upper points.
        return (constant(1) / upper_point(FRatio.of(*law.parameters[::-1]), 1 - level)).line(point.letters)
    return point.line()


def point_steps(law: Distribution, signs: Sequence[str], tail: sp.Expr) -> Iterator[Step]:
    """What the critical points are that cut this probability off, below (`<=`) or above (`>=`), with their digits."""
    levels = list(dict.fromkeys(tail if sign == ">=" or is_symmetric(law) else 1 - tail for sign in signs))
    lines = [_point_line(law, level) for level in levels]
    if levels[1:]:
        yield step("statistics.upper_points", *lines, first=book_number(levels[0]), second=book_number(levels[1]))
    else:
        yield step("statistics.upper_point", *lines, tail=book_number(levels[0]))


def lower_point(law: Distribution, tail: sp.Expr) -> Worked:
    """The point that has this probability below it."""
    return -upper_point(law, tail) if is_symmetric(law) else upper_point(law, 1 - tail)


def beta_limit(a: sp.Expr, b: sp.Expr, side: str, tail: sp.Expr) -> Worked:
    """The point of Beta(a, b) with this probability below it (for the side `>`) or above it, from the tables of F."""

    def times(factor: sp.Expr, point: Worked) -> Worked:
        return point if factor == 1 else constant(factor) * point

    if side == ">":
        return constant(a) / (constant(a) + times(b, upper_point(FRatio.of(2 * b, 2 * a), tail)))
    scaled = times(a, upper_point(FRatio.of(2 * a, 2 * b), tail))
    return scaled / (constant(b) + scaled)


def _tabulated(name: Formula, value: sp.Expr) -> Worked:
    return named(name, value) if value.is_number else Worked(value, lambda _: name)
