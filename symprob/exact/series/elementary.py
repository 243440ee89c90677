"""Series without factorials: powers of k, geometric series, and rational functions."""

from collections import defaultdict
from dataclasses import replace

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import signum
from symprob.exact.derivative import linear_slope
from symprob.exact.series.general_term import FactorialMoments, GeneralTerm, SeriesKind, SummedTerm
from symprob.thresholds.exact import LONGEST_INDEX_SHIFT, MOST_WRITTEN_TERMS

_PartialFraction = tuple[sp.Expr, sp.Expr, int]
"""c, a and m in c / (k + a)^m."""


def geometric_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr) -> SummedTerm | None:
    """The sum of a polynomial times z^k, by Newton's forward differences."""
    if term.gammas or term.rest != 1 or term.denominator != 1:
        return None
    z = term.base
    if sp.expand(z - 1) == 0:
        count = high - low + 1
        newton = (d * sp.rf(count - m, m + 1) / sp.factorial(m + 1) for m, d in enumerate(term.differences(low)))
        kind = SeriesKind.POLYNOMIAL if term.numerator != 1 else SeriesKind.CONSTANT
        return SummedTerm(kind, (term.scale(low) * sp.factor(sp.Add(*newton)),))

    def tail(start: sp.Expr) -> sp.Expr:
        newton = (d * z**m / (1 - z) ** (m + 1) for m, d in enumerate(term.differences(start)))
        return term.scale(start) * sp.factor(sp.Add(*newton))

    kind = SeriesKind.GEOMETRIC if term.numerator == 1 else SeriesKind.DIFFERENTIATED
    if high is not sp.oo:
        return SummedTerm(kind, (tail(low), -tail(high + 1)), z)
    # Terms that are zero are put in front, so that k z^k is counted from 0.
    start = low
    while term.numerator.has(term.k) and term.numerator.xreplace({term.k: start - 1}) == 0:
        start -= 1
    weights = tuple(term.scale(start) * d / sp.factorial(m) for m, d in enumerate(term.differences(start)))
    return SummedTerm(kind, (tail(low),), z, moments=FactorialMoments(weights))


def _partial_fractions(term: GeneralTerm) -> tuple[sp.Expr, list[_PartialFraction]] | None:
    """The polynomial part and the partial fractions, if every pole is at a rational function of the symbols."""
    k, polynomial, fractions = term.k, sp.S.Zero, []
    for part in sp.Add.make_args(sp.apart(term.numerator / term.denominator, k)):
        constant, varying = sp.factor(part).as_independent(k, as_Add=False)
        base, exponent = varying.as_base_exp()
        if varying.is_polynomial(k):
            polynomial += part
        elif (slope := linear_slope(base, k)) is None:
            return None
        else:
            fractions.append((constant * slope**exponent, sp.expand(base / slope - k), -int(exponent)))
    return polynomial, fractions


def _hurwitz_tail(start: sp.Expr, power: int, base: sp.Expr) -> sp.Expr:
    """The sum of base^j / (start + j)^power over j from 0, for a base of ±1; the harmonic series up to a constant."""
    if base == -1:
        return (_hurwitz_tail(start / 2, power, sp.S.One) - _hurwitz_tail((start + 1) / 2, power, sp.S.One)) / 2**power
    if start.is_integer and not (start.is_Integer and start > MOST_WRITTEN_TERMS):
        return (sp.EulerGamma if power == 1 else sp.zeta(power)) - sp.harmonic(start - 1, power)
    if start.is_Rational and start.q == 2 and power > 1 and abs(start) < MOST_WRITTEN_TERMS:
        steps = range(int(start - sp.S.Half)) if start > 0 else range(int(start - sp.S.Half), 0)
        passed = sp.Add(*((step + sp.S.Half) ** -power for step in steps))
        return (2**power - 1) * sp.zeta(power) - signum(start) * passed
    return -sp.expand_func(sp.digamma(start)) if power == 1 else sp.zeta(power, start)


def rational_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm | None:
    """The sum of a rational function, perhaps alternating, by partial fractions, which telescope or give zeta."""
    z = term.base
    if term.gammas or term.rest != 1 or z not in (1, -1) or (found := _partial_fractions(term)) is None:
        return None
    polynomial, fractions = found
    classes: dict[tuple[sp.Expr, int], list[tuple[sp.Expr, int]]] = defaultdict(list)
    for constant, shift, power in sorted(fractions, key=lambda fraction: fraction[1].as_coeff_Add()[0]):
        alike = (a for a, m in classes if m == power and (shift - a).is_Integer)
        least = next((a for a in alike if shift - a < LONGEST_INDEX_SHIFT), shift)
        classes[least, power].append((constant, int(shift - least)))
    weights = {key: sp.cancel(sum(c * z**-gap for c, gap in members)) for key, members in classes.items()}
    if any(weight != 0 and _may_meet_pole(low + shift, ranges) for (shift, _), weight in weights.items()):
        return None

    def tail(start: sp.Expr) -> sp.Expr:
        passed = [
            constant * z ** (step - gap) / (start + shift + step) ** power
            for (shift, power), members in classes.items()
            for constant, gap in members
            for step in range(gap)
        ]
        endless = (weight * _hurwitz_tail(start + a, m, z) for (a, m), weight in weights.items() if weight != 0)
        return term.scale(start) * (sp.expand(sp.Add(*endless)) - sp.factor(sp.Add(*passed)))

    addends = [tail(low), *([] if high is sp.oo else [-tail(high + 1)])]
    if polynomial != 0:
        whole = geometric_sum(replace(term, numerator=polynomial, denominator=sp.S.One), low, high)
        addends += whole.addends if whole else ()
    telescopes = all(weight == 0 for weight in weights.values())
    kind = SeriesKind.TELESCOPING if telescopes else SeriesKind.ZETA if high is sp.oo else SeriesKind.HARMONIC
    return SummedTerm(kind, tuple(addends), sp.apart(term.numerator / term.denominator, term.k))


def _may_meet_pole(start: sp.Expr, ranges: Assumptions) -> bool:
    return start.is_integer is not False and ranges.sign(start) != 1


def logarithmic_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm | None:
    """The sum of a rational function times z^k, from the series of -log(1 - z), arctangent and polylogarithms."""
    if term.gammas or term.rest != 1 or high is not sp.oo or (found := _partial_fractions(term)) is None:
        return None
    (polynomial, fractions), z = found, term.base
    whole = geometric_sum(replace(term, numerator=polynomial, denominator=sp.S.One), low, high)
    addends = list(whole.addends) if whole and polynomial != 0 else []
    for constant, shift, power in fractions:
        start = low + shift
        is_known = start.is_Integer or (start.is_Rational and start.q == 2 and power == 1)
        if not (is_known and 0 < start < MOST_WRITTEN_TERMS):
            return None
        first = sp.Rational(1, start.q)
        if start.q == 1:
            complete = (-sp.log(sp.factor(1 - z)) if power == 1 else sp.polylog(power, z)) / z
        elif (sign := ranges.signs(z) - {0}) in ({1}, {-1}):
            root = sp.sqrt(z if sign == {1} else -z)
            complete = (sp.log((1 + root) / (1 - root)) if sign == {1} else 2 * sp.atan(root)) / root
        else:
            return None
        skipped = int(start - first)
        scale = constant * term.scale(low - skipped)
        addends += [scale * complete, -scale * sp.Add(*(z**j / (j + first) ** power for j in range(skipped)))]
    return SummedTerm(SeriesKind.LOGARITHMIC, tuple(addends), z)


def zeta_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm | None:
    """The sum to infinity of powers of a linear function, by the Hurwitz zeta function."""
    k, (linear, exponent) = term.k, term.rest.as_base_exp()
    if term.gammas or term.base != 1 or high is not sp.oo or exponent.has(k) or not (slope := linear_slope(linear, k)):
        return None
    start, u = linear.xreplace({k: low}) / slope, sp.Dummy(positive=True)
    powers = sp.expand((term.numerator / term.denominator).xreplace({k: u + low - start}))
    parts = [addend.as_coeff_exponent(u) for addend in sp.Add.make_args(powers)]
    if ranges.sign(slope) != 1 or ranges.sign(start) != 1 or any(constant.has(u) for constant, _ in parts):
        return None
    scale = term.scale(low) * slope**exponent
    offset = () if start == 1 else (start,)
    return SummedTerm(SeriesKind.ZETA, tuple(scale * c * sp.zeta(-exponent - power, *offset) for c, power in parts))


def cotangent_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm | None:
    """The sum to infinity of 1/(k² + a²), by the partial fractions of the hyperbolic cotangent."""
    k, a = term.k, sp.sqrt(term.denominator - term.k**2)
    if term.gammas or (term.rest, term.base, term.numerator, high) != (1, 1, 1, sp.oo) or a.has(k):
        return None
    if ranges.sign(a**2) != 1 or not (low.is_Integer and 0 <= low <= MOST_WRITTEN_TERMS):
        return None
    growth = sp.exp(2 * sp.pi * a)
    whole = (1 + sp.pi * a * (growth + 1) / (growth - 1)) / (2 * a**2)
    skipped = (-term.expression.xreplace({k: sp.S(j)}) for j in range(low))
    return SummedTerm(SeriesKind.COTANGENT, (term.scale(low) * whole, *skipped))
