"""Products of powers and factorials, collected so that like ones cancel."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.tidy import printed_size, tidy
from symprob.thresholds.exact import (
    LARGEST_FACTORED_MULTIPLIER,
    LONGEST_RISING_FACTORIAL,
    LOWEST_CLOSED_POWER,
    MOST_COLLECTED_BINOMIALS,
)


def gamma_arguments(factor: sp.Expr) -> list[tuple[sp.Expr, int]]:
    """A factorial, a binomial coefficient or their like, as the arguments and exponents of gamma functions."""
    parts = factor.args
    if isinstance(factor, sp.gamma | sp.factorial):
        return [(parts[0] + int(isinstance(factor, sp.factorial)), 1)]
    if isinstance(factor, sp.binomial):
        return [(parts[0] + 1, 1), (parts[1] + 1, -1), (parts[0] - parts[1] + 1, -1)]
    if isinstance(factor, sp.RisingFactorial):
        return [(parts[0] + parts[1], 1), (parts[0], -1)]
    if isinstance(factor, sp.beta):
        return [(parts[0], 1), (parts[1], 1), (parts[0] + parts[1], -1)]
    return []


def gammas_cancelled(gammas: dict[sp.Expr, int]) -> tuple[dict[sp.Expr, int], sp.Expr]:
    """Gamma functions less the pairs whose quotient is a polynomial, and the product of those quotients."""
    left, polynomial = dict(gammas), sp.S.One
    pairs = [(a - b, a, b) for a, b in permutations(gammas, 2) if gammas[a] > 0 > gammas[b]]
    for gap, above, below in sorted((p for p in pairs if p[0].is_Integer), key=lambda pair: int(pair[0])):
        times = min(left[above], -left[below])
        if times and 0 <= gap <= LONGEST_RISING_FACTORIAL:
            polynomial *= sp.rf(below, int(gap)) ** times
            left[above] -= times
            left[below] += times
    return {argument: power for argument, power in left.items() if power}, polynomial


def gammas_reduced(gammas: dict[sp.Expr, int]) -> tuple[dict[sp.Expr, int], sp.Expr, sp.Expr]:
    """The gamma functions that do not cancel, and the numerator and denominator that the others leave."""
    left, above = gammas_cancelled(gammas)
    inverse, below = gammas_cancelled({argument: -power for argument, power in left.items()})
    return {argument: -power for argument, power in inverse.items()}, above, below


def collect_factorials(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """Each product in the value with one power of each base and as few factorials as possible.

    >>> n, p = sp.Symbol("n", integer=True, positive=True), sp.Symbol("p", positive=True)
    >>> value = sp.factorial(n) / sp.factorial(n - 1) * (1 - p) ** n * (1 + p / (1 - p)) ** n
    >>> collect_factorials(value, Assumptions((p < 1,)))
    n
    """
    if value.is_Add:
        return sp.Add(*(collect_factorials(term, ranges) for term in value.args))
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((collect_factorials(piece, ranges), condition) for piece, condition in value.args))
    gammas: dict[sp.Expr, int] = defaultdict(int)
    powers, plain = [], []
    for factor in sp.Mul.make_args(value):
        base, exponent = factor.as_base_exp()
        arguments = gamma_arguments(base) if exponent.is_Integer and base.free_symbols else []
        if arguments and ranges.sign(arguments[0][0]) == 1:
            for argument, power in arguments:
                gammas[sp.expand(argument)] += power * int(exponent)
        elif exponent.free_symbols and not isinstance(factor, sp.exp) and base != 0:
            powers.append((base, exponent))
        else:
            plain.append(factor)
    if not gammas and not powers:
        return value
    gammas, above, below = gammas_reduced(gammas)
    return sp.Mul(*_as_factorials(gammas)) * _join_powers(powers, [*plain, above, 1 / below], ranges)


def _as_factorials(gammas: dict[sp.Expr, int]) -> Iterator[sp.Expr]:
    """Powers of gamma functions as binomial coefficients where three fit together, and else as factorials."""
    for side in (1, -1):
        for whole, part in permutations(sorted(gammas, key=lambda a: (sp.count_ops(a), a.sort_key())), 2):
            rest = whole - part + 1
            while min(side * gammas[whole], -side * gammas[part], -side * gammas.get(rest, 0) - (rest == part)) > 0:
                if not (part.is_integer or rest.is_integer):
                    break
                for argument, power in ((whole, 1), (part, -1), (rest, -1)):
                    gammas[argument] -= side * power
                yield sp.binomial(whole - 1, (part if part.is_integer else rest) - 1) ** side
    for argument, power in gammas.items():
        yield (sp.factorial(argument - 1) if argument.is_integer else sp.gamma(argument)) ** power


def _nonnegative_bases(base: sp.Expr, whole: bool, ranges: Assumptions) -> list[tuple[sp.Expr, sp.Expr]]:
    """A base as powers of factors that are not negative; as it is, if that might change a power of it."""
    number, factored = (base if base.is_Atom or base.has(sp.Sum) else sp.factor(base)).as_coeff_Mul()
    found: list[tuple[sp.Expr, sp.Expr]] = []
    unsigned: list[tuple[sp.Expr, sp.Expr]] = []
    for factor in sp.Mul.make_args(factored) if factored != 1 else ():
        part, power = factor.as_base_exp() if factor.is_Pow and factor.exp.is_Integer else (factor, sp.S.One)
        signs = ranges.signs(part)
        if 1 not in signs and part.is_Add:
            part, number, signs = -part, number * (-1) ** power, frozenset({1})
        (unsigned if -1 in signs else found).append((part, power))
    if (unsigned or number < 0) and not whole:
        return [(base, sp.S.One)]
    if number < 0 and (odd := next((pair for pair in unsigned if pair[1].is_odd and pair[0].is_Add), None)):
        unsigned[unsigned.index(odd)], number = (-odd[0], odd[1]), -number
    return [*found, *unsigned, *([(number, sp.S.One)] if number != 1 else [])]


def _join_powers(powers: list[tuple[sp.Expr, sp.Expr]], plain: list[sp.Expr], ranges: Assumptions) -> sp.Expr:
    """The product with one power of each base, into which the `plain` factors are taken where they match."""
    exponents: dict[sp.Expr, sp.Expr] = defaultdict(int)
    numbers: dict[sp.Expr, sp.Expr] = defaultdict(lambda: sp.S.One)
    for base, exponent in powers:
        for part, power in _nonnegative_bases(base, bool(exponent.is_integer), ranges):
            if part.is_Rational and (part > 0 or all(t.is_integer for t in sp.Add.make_args(exponent))):
                for term in sp.Add.make_args(sp.expand(exponent)):
                    multiple, symbol = term.as_coeff_Mul()
                    numbers[symbol] *= part ** (multiple * power)
            else:
                exponents[part] += power * exponent
    others = []
    for factor in (part for product in plain for part in sp.Mul.make_args(product)):
        base, exponent = factor.as_base_exp()
        worth_factoring = exponents and exponent.is_Integer and _is_small_rational(base)
        for piece in sp.Mul.make_args(sp.factor(factor) if worth_factoring else factor):
            part, power = piece.as_base_exp()
            if power.is_Integer and (side := next((s for s in (1, -1) if s * part in exponents), None)):
                exponents[side * part] += power
                piece = sp.Integer(side) ** power
            others.append(piece)
    return sp.Mul(
        *others,
        *(base ** sp.expand(exponent) for base, exponent in exponents.items()),
        *(base**symbol for symbol, base in numbers.items()),
    )


def _is_small_rational(base: sp.Expr) -> bool:
    return bool(base.is_rational_function()) and sp.count_ops(base) < LARGEST_FACTORED_MULTIPLIER


def tidy_with_factorials(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value as a book prints it, with its powers and factorials collected too."""
    if isinstance(value, sp.Piecewise):
        return sp.Piecewise(*((tidy_with_factorials(piece, ranges), condition) for piece, condition in value.args))
    coefficients = [node for node in value.atoms(sp.binomial) if node.free_symbols]
    if value.has(sp.Sum) or not is_finite_throughout(value) or len(coefficients) > MOST_COLLECTED_BINOMIALS:
        return value
    tidied = tidy(collect_factorials(value, ranges), ranges)
    return min(
        collect_factorials(tidied, ranges), tidied, _tidy_around_high_powers(value, ranges), value, key=printed_size
    )


def _tidy_around_high_powers(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value tidied with its high powers left closed, as in (1 - (1 - p)^20) / p."""
    high = [p for p in value.atoms(sp.Pow) if p.base.is_Add and p.exp.is_Integer and p.exp >= LOWEST_CLOSED_POWER]
    lowest = {p.base: (p, sp.Dummy()) for p in sorted(high, key=lambda p: -p.exp)}
    closed = {p: lowest[p.base][1] * p.base ** (p.exp - lowest[p.base][0].exp) for p in high}
    return tidy(value.xreplace(closed), ranges).xreplace({name: p for p, name in lowest.values()}) if high else value
