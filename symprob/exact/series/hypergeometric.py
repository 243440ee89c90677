"""Hypergeometric series, recognised by the ratio of successive terms."""

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import compare
from symprob.exact.series.general_term import FactorialMoments, GeneralTerm, SeriesKind, SummedTerm, exact_degree
from symprob.thresholds.exact import LONGEST_INDEX_SHIFT, MOST_WRITTEN_TERMS

_DELICATE = (SeriesKind.HYPERGEOMETRIC, SeriesKind.VANDERMONDE)
Parameters = list[sp.Expr]


def _as_hypergeometric(term: GeneralTerm) -> GeneralTerm | None:
    return term.without_denominator() if term.rest == 1 else None


def exponential_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm | None:
    """The sum of a polynomial times x^j / j!, where j runs through a residue class or part of the integers."""
    if (plain := _as_hypergeometric(term)) is None or len(plain.gammas) != 1:
        return None
    ((argument, power),), k = plain.gammas, term.k
    stride, offset = argument.diff(k), argument.xreplace({k: sp.S.Zero}) - 1
    if power != -1 or stride < 1 or not offset.is_integer or ranges.sign(argument.xreplace({k: low})) != 1:
        return None
    if stride > 1:
        return _multisection(plain, low, int(stride), offset, ranges) if high is sp.oo and offset.is_Integer else None
    z, first = plain.base, plain.scale(-offset)
    weights = [d / sp.factorial(m) for m, d in enumerate(plain.differences(-offset))]
    mean = sp.factor(sp.Add(*(weight * z**m for m, weight in enumerate(weights))))

    def before(end: sp.Expr) -> list[sp.Expr]:
        """The sum of the terms from the series' own start, up to but without this one."""
        count = end + offset
        if count.is_Integer and count <= MOST_WRITTEN_TERMS:
            return [sp.Add(*(_term_at(plain, sp.S(j) - offset) for j in range(count)))]
        # Shifting the index in each falling-factorial moment leaves a polynomial multiple of the term at the end.
        shifted = (w * z ** (m - i) * sp.rf(count - i + 1, i) for m, w in enumerate(weights) for i in range(1, m + 1))
        edge, order = -sp.Add(*shifted), count
        if ranges.sign(count) != 1:
            edge, order = edge - mean, count + 1
        partial = first * mean * sp.exp(z) * sp.uppergamma(order, z, evaluate=False) / sp.factorial(order - 1)
        return [partial, sp.factor(edge) * plain.core(end)]

    upto = [first * mean * sp.exp(z)] if high is sp.oo else before(high + 1)
    addends = (*upto, *(-addend for addend in before(low)))
    if sp.Add(*addends).has(sp.uppergamma):
        return SummedTerm(SeriesKind.INCOMPLETE, addends, z)
    moments = FactorialMoments(tuple(first * weight for weight in weights), addends[1:]) if high is sp.oo else None
    return SummedTerm(SeriesKind.EXPONENTIAL, addends, z, moments=moments)


def _term_at(term: GeneralTerm, k: sp.Expr) -> sp.Expr:
    return term.numerator.xreplace({term.k: k}) * term.core(k)


def _multisection(
    term: GeneralTerm, low: sp.Expr, stride: int, offset: sp.Expr, ranges: Assumptions
) -> SummedTerm | None:
    """Series multisection: every nth term of the exponential series, picked out by the nth roots of unity."""
    residue, start = offset % stride, -(offset // stride)
    if -1 in ranges.signs(term.base) or not (low - start).is_Integer or low - start > MOST_WRITTEN_TERMS:
        return None
    x, root = sp.Dummy(positive=True), ranges.refined(sp.powdenest(sp.factor(term.base) ** sp.Rational(1, stride)))
    angles = [2 * sp.pi * turn / stride for turn in range(stride)]
    waves = (sp.exp(x * sp.cos(a)) * sp.cos(x * sp.sin(a) - residue * a) for a in angles)
    moment = sp.Add(*waves) / stride / x**residue
    addends = []
    for coefficient in sp.Poly(term.numerator.xreplace({term.k: term.k + start}), term.k).all_coeffs()[::-1]:
        addends.append(sp.expand(term.scale(start) * coefficient * moment.xreplace({x: root})))
        moment = x * moment.diff(x) / stride
    skipped = sp.Add(*(_term_at(term, sp.S(j)) for j in range(start, low)))
    return SummedTerm(SeriesKind.MULTISECTION, (sp.Add(*addends), -skipped), root)


def _pochhammer(x: sp.Expr, count: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """x (x + 1) ... (x + count - 1), through gamma functions with positive arguments where possible."""
    if ranges.sign(1 - x - count) == 1:
        return (-1) ** count * sp.gamma(1 - x) / sp.gamma(1 - x - count)
    return sp.gamma(x + count) / sp.gamma(x) if ranges.sign(x + count) == 1 else sp.rf(x, count)


def _factorial_moments(
    uppers: Parameters, lowers: Parameters, z: sp.Expr, length: sp.Expr, orders: range, ranges: Assumptions
) -> tuple[SeriesKind, sp.Expr, list[sp.Expr]] | None:
    """For a complete series with first term 1: its name, a common factor, and each falling-factorial moment over it."""
    if len(uppers) == 1 and not lowers and z != 1:
        (a,) = uppers
        name = SeriesKind.BINOMIAL if length is not sp.oo else SeriesKind.NEGATIVE_BINOMIAL
        return name, (1 - z) ** -a, [sp.rf(a, m) * (z / (1 - z)) ** m for m in orders]
    if len(uppers) == 2 and len(lowers) == 1 and z == 1:
        (a, b), (c,) = sorted(uppers, key=lambda upper: upper != -length), lowers
        moments = [sp.rf(a, m) * sp.rf(b, m) / sp.rf(c - a - b - m, m) for m in orders]
        if length is sp.oo:
            return SeriesKind.GAUSS, sp.gamma(c) * sp.gamma(c - a - b) / (sp.gamma(c - a) * sp.gamma(c - b)), moments
        return SeriesKind.VANDERMONDE, _pochhammer(c - b, length, ranges) / _pochhammer(c, length, ranges), moments
    if not uppers and len(lowers) == 1 and -1 not in ranges.signs(z) and ranges.sign(c := lowers[0]) == 1:
        moments = [z ** ((1 - c + m) / 2) * sp.besseli(c - 1 + m, 2 * sp.sqrt(z)) for m in orders]
        return SeriesKind.BESSEL, sp.gamma(c), moments
    # Past these sizes sympy takes seconds, and seldom finds anything.
    few = max(len(uppers), len(lowers), len(orders)) <= 2
    small = few and all((2 * x).is_Integer and abs(x) <= 3 for x in (*uppers, *lowers))
    if length is sp.oo and small and (z != 1 or len(uppers) <= len(lowers)):
        moments = [
            sp.Mul(z**m, *(sp.rf(a, m) for a in uppers), *(1 / sp.rf(b, m) for b in lowers))
            * sp.hyperexpand(sp.hyper([a + m for a in uppers], [b + m for b in lowers], z))
            for m in orders
        ]
        if not sp.Tuple(*moments).has(sp.hyper, sp.meijerg, sp.I, sp.exp_polar, sp.lerchphi, sp.Piecewise):
            return SeriesKind.HYPERGEOMETRIC, sp.S.One, moments
    return None


def hypergeometric_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> SummedTerm | None:
    """The binomial theorem, or Gauss's, Vandermonde's or Bessel's sum, less a definite number of terms at its ends."""
    if (plain := _as_hypergeometric(term)) is None or not plain.gammas:
        return None
    z, uppers, lowers = plain.ratio
    z = sp.factor(z)
    # The series starts by itself where a factorial in its denominator does, and ends likewise.
    starts = [1 - b for b in lowers if (gap := low + b - 1).is_Integer and 0 <= gap <= MOST_WRITTEN_TERMS]
    ends = [-a for a in uppers if (gap := -a - high).is_Integer and 0 <= gap <= MOST_WRITTEN_TERMS]
    if high is not sp.oo and not ends:
        return None
    end = min(ends, key=lambda e: e - high, default=sp.oo)
    for start in dict.fromkeys([*sorted(starts, key=lambda s: low - s)[:1], low]):
        above, below = [a + start for a in uppers], [b + start for b in lowers]
        above, below = (above, below) if 1 in below else ([*above, sp.S.One], [*below, sp.S.One])
        below.remove(1)
        first, orders = _core_before_range(plain, start, low), range(exact_degree(plain.numerator, term.k) + 1)
        if first == 0 or first.has(sp.zoo, sp.nan):
            continue
        if found := _factorial_moments(above, below, z, end - start, orders, ranges):
            kind, common, moments = found
            weights = [d / sp.factorial(m) for m, d in enumerate(plain.differences(start))]
            mean = sp.factor(sp.Add(*(weight * moment for weight, moment in zip(weights, moments, strict=True))))
            whole = first * common * mean
            skipped = [start + j for j in range(low - start)]
            missing = [plain.numerator.xreplace({term.k: j}) * _core_before_range(plain, j, low) for j in skipped]
            missing += [_term_at(plain, high + j + 1) for j in range(end - high)] if ends else []
            if ends and not ranges.holds(compare(start, "<=", end)):
                whole = sp.Piecewise((whole, compare(start, "<=", end)), (0, True))
            # A step back before the range, and each moment of Gauss's sum, divide by a factor of their own.
            divisors = [a + j for a in above for j in range(low - start)] if plain is not term else []
            divisors += [below[0] - sum(above) - m for m in orders[1:]] if kind is SeriesKind.VANDERMONDE else []
            argument = -z if kind is SeriesKind.BINOMIAL else z
            addends, delicate = (whole, *(-part for part in missing)), kind in _DELICATE
            size = -above[0] if kind is SeriesKind.BINOMIAL else sp.Add(*above)
            split = FactorialMoments(tuple(first * weight for weight in weights), addends[1:], size)
            return SummedTerm(kind, addends, argument, tuple(map(sp.expand, divisors)), delicate, split)
    return None


def _core_before_range(term: GeneralTerm, start: sp.Expr, low: sp.Expr) -> sp.Expr:
    """The core at a place before the range; where poles meet there, it is reached backward by the ratio."""
    if not (value := term.core(start)).has(sp.zoo, sp.nan) or low - start > LONGEST_INDEX_SHIFT:
        return value
    (z, uppers, lowers), gap = term.ratio, int(low - start)
    ratio = sp.Mul(z**gap, *(sp.rf(a + start, gap) for a in uppers), *(1 / sp.rf(b + start, gap) for b in lowers))
    return term.core(low) / ratio


def gosper_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr) -> SummedTerm | None:
    """Gosper's algorithm: the sum of a term that is the difference of successive values of another like it."""
    if (plain := _as_hypergeometric(term)) is None or not plain.gammas:
        return None
    (z, uppers, lowers), k = plain.ratio, term.k
    rise, fall = z * sp.Mul(*(k + a for a in uppers)), sp.Mul(*(k + b - 1 for b in lowers))
    # Gosper's equation: s(k) * fall(k) * core(k) is the antidifference, for a polynomial s.
    unknowns = sp.symbols(f"s:{exact_degree(plain.numerator, k) + 2}", cls=sp.Dummy)
    s = sp.Add(*(unknown * k**power for power, unknown in enumerate(unknowns)))
    equations = sp.Poly(rise * s.xreplace({k: k + 1}) - fall * s - plain.numerator, k).coeffs()
    solution = next(iter(sp.linsolve(equations, unknowns)), None)
    if solution is None or (high is sp.oo and len(uppers) == len(lowers) and z == 1):
        return None
    s = sp.factor(s.xreplace(dict(zip(unknowns, solution, strict=True))).xreplace(dict.fromkeys(unknowns, sp.S.Zero)))
    last = [] if high is sp.oo else [(s.xreplace({k: k + 1}) * rise).xreplace({k: high}) * plain.core(high)]
    first = -(s * fall).xreplace({k: low}) * plain.core(low)
    return SummedTerm(SeriesKind.GOSPER, (*last, first), divisors=(sp.denom(s),), delicate=True)


def half_row_sum(term: GeneralTerm, low: sp.Expr, high: sp.Expr) -> SummedTerm | None:
    """The sum of binomial coefficients from one end of their row to near its middle, by the row's symmetry."""
    if (plain := _as_hypergeometric(term)) is None or plain.numerator != 1:
        return None
    z, uppers, lowers = plain.ratio
    if z != -1 or len(uppers) != 1 or len(lowers) != 1:
        return None
    start, end = 1 - lowers[0], -uppers[0]
    if low != start and high != end:
        return None
    last = high if low == start else start + end - low
    mirror = start + end - last
    if not (overlap := last - mirror + 1).is_Integer or abs(overlap) > LONGEST_INDEX_SHIFT:
        return None
    middle = [plain.core(mirror + j) for j in range(overlap)] + [-plain.core(last + 1 + j) for j in range(-overlap)]
    return SummedTerm(SeriesKind.HALF, (plain.core(start) * 2 ** (end - start) / 2, sp.Add(*middle) / 2), delicate=True)
