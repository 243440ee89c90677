"""The factors of a product as books write them: 1 − p and not p − 1, x̄ for a total over its size, √(2π) whole."""

from collections.abc import Callable
from itertools import combinations
from math import lcm

import sympy as sp

from symprob.exact.constants import is_negative, signum
from symprob.model.sequence_terms import SumOfTerms
from symprob.render.layout.term_order import SampleMeanSymbol, factor_place, has_unevaluated, is_negated
from symprob.thresholds.render import DIGITS_KEPT, HIGHEST_RADICAL_JOINED

Factors = list[tuple[sp.Expr, sp.Expr]]

# Books write 1 − p for these, but n − 1 and x − 1.
_PROBABILITIES = ("p", "q", "theta", "rho")
_SIZES = "mnrMN"


def book_factors(value: sp.Expr, *, subtracted: bool) -> tuple[sp.Expr, Factors]:
    """A product's number, and its bases with their exponents in order. Unless `subtracted`, a minus sign is avoided."""
    number, rest = value.as_coeff_mul(rational=False)
    if len(apart := [part for factor in rest for part in average_apart(factor)]) > len(rest):
        rest = sp.Mul.make_args(sp.Mul(*apart))
    factors = _with_differences_of_squares(_with_means(_with_powers_joined(list(map(_base_and_power, rest)))))
    number, factors = _with_usual_signs(number, factors, subtracted)
    number, factors = _with_root_of_pi(*_with_positive_logarithm(number, factors))
    number, factors = _as_one_radical(number, factors)
    return number, sorted(factors, key=factor_place)


def average_apart(value: sp.Basic) -> tuple[sp.Basic, ...]:
    """The factors 1/n and Σaᵢ of a sum of n terms aᵢ/n; any other value alone."""
    if not isinstance(value, sp.Sum) or value.limits[1:] or not value.function.has(sp.Indexed):
        return (value,)
    size = value.limits[0][-1]
    is_average = size.is_Symbol and 1 / size in sp.Mul.make_args(value.function)
    return (1 / size, sp.Sum(value.function * size, *value.limits)) if is_average else (value,)


def _with_positive_logarithm(number: sp.Expr, factors: Factors) -> tuple[sp.Expr, Factors]:
    """A quotient such as −1/ln 0.4 as 1/ln 2.5."""
    match [factor for factor in factors if factor[0].has(sp.log)]:
        case [(sp.log(args=(sp.Rational() as x,)), -1) as divisor] if x < 1 and x.p < 10 and is_negated(number):
            return -number, [(sp.log(1 / x), divisor[1]) if factor == divisor else factor for factor in factors]
    return number, factors


def _as_one_radical(number: sp.Expr, factors: Factors) -> tuple[sp.Expr, Factors]:
    """A number such as (19/20)^(1/4) whole again, which sympy splits into the roots of its primes."""
    if not (
        number.is_Rational
        and factors[1:]
        and all(base.is_Integer and base > 0 and power.is_Rational for base, power in factors)
    ):
        return number, factors
    index = lcm(*(power.q for _, power in factors))
    if not 2 < index <= HIGHEST_RADICAL_JOINED:
        return number, factors
    inside = abs(number) ** index * sp.Mul(*(base ** (power * index) for base, power in factors))
    if max(inside.p, inside.q) >= 10**DIGITS_KEPT:
        return number, factors
    return signum(number), [(inside, sp.Rational(1, index))]


def _base_and_power(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    if isinstance(factor, sp.exp):
        return sp.E, factor.exp
    return (factor.base, factor.exp) if factor.is_Pow else (factor, sp.S.One)


def _with_powers_joined(factors: Factors) -> Factors:
    """The factors with x · x^β as x^(β + 1) and (n − 1)^k/n^k as ((n − 1)/n)^k, which sympy leaves apart."""
    for first, second in combinations(factors, 2):
        has_root = any(power.is_Rational and power.q > 1 for _, power in (first, second))
        if first[0] == second[0] and first[0].is_Symbol and not has_root and not (first[1] + second[1]).is_number:
            rest = list(factors)
            rest.remove(first)
            rest.remove(second)
            return _with_powers_joined([*rest, (first[0], first[1] + second[1])])
        above, below = (second, first) if is_negated(first[1]) else (first, second)
        if above[1].is_Symbol and above[1] == -below[1] and _are_neighbours(above[0], below[0]):
            rest = [factor for factor in factors if factor not in (above, below)]
            return _with_powers_joined([*rest, (above[0] / below[0], above[1])])
    return factors


def _are_neighbours(first: sp.Expr, second: sp.Expr) -> bool:
    return not first.is_number and first - second in (1, -1)


def _with_differences_of_squares(factors: Factors) -> Factors:
    """The factors with (1 − y)(1 + y) as 1 − y²."""
    binomials = [(base, power) for base, power in factors if power.is_Integer and _is_number_plus_symbol(base)]
    for first, second in combinations(binomials, 2):
        if first[1] == second[1] and len((squares := sp.expand(first[0] * second[0])).args) == 2 and squares.is_Add:
            rest = [factor for factor in factors if factor not in (first, second)]
            return _with_differences_of_squares([*rest, (squares, first[1])])
    return factors


def _is_number_plus_symbol(value: sp.Expr) -> bool:
    number, rest = value.as_coeff_Add()
    return bool(number != 0 and rest.as_coeff_Mul()[1].is_Symbol)


def _with_usual_signs(number: sp.Expr, factors: Factors, subtracted: bool) -> tuple[sp.Expr, Factors]:
    """The product with each difference turned the usual way round, and its sign taken in by one if it can be."""
    turned, reversible, complements = list(factors), [], []
    for place, (base, power) in enumerate(factors):
        if not (base.is_Add and power.is_Integer):
            continue
        if all(map(is_negated, base.args)) or _is_complement(-base) or (power.is_even and _is_deviation(-base)):
            turned[place], number = (-base, power), number * (-1) ** power
            complements += [place] if power == -1 and _is_complement(-base) else []
        elif power.is_odd and any(map(is_negated, base.args)) and not (_is_complement(base) or _is_count(base)):
            reversible.append(place)
    if is_negative(number) and reversible and not subtracted:
        place = max(reversible, key=lambda place: factors[place][1])
        turned[place], number = (-factors[place][0], factors[place][1]), -number
    elif is_negative(number) and complements and not subtracted:
        # In 2θ/(θ − 1), θ is no probability.
        turned[complements[0]], number = factors[complements[0]], -number
    return number, turned


def _is_count(value: sp.Expr) -> bool:
    """Whether the value is like n − 1, which books do not turn round as they do k − 4."""
    has_size = any(symbol.name[0] in _SIZES for symbol in value.free_symbols)
    return has_size and not has_unevaluated(value) and bool(value.is_integer)


def _is_deviation(value: sp.Expr) -> bool:
    """Whether the value is an observation less a mean."""
    subtracted = [getattr(-term, "name", "") for term in value.args if is_negated(term)]
    return subtracted == ["mu"] and any(symbol.name[0] in "xyzXYZ" for symbol in value.free_symbols)


def _is_complement(value: sp.Expr) -> bool:
    """Whether the value is 1 less something that looks like a probability."""
    one, rest = value.as_coeff_Add()
    if one != 1 or not all(is_negated(term) and term.as_coeff_Mul()[0] == -1 for term in sp.Add.make_args(rest)):
        return False
    if isinstance(-rest, sp.exp):
        return is_negated((-rest).exp)
    bases = [factor.as_base_exp()[0] for term in sp.Add.make_args(-rest) for factor in sp.Mul.make_args(term)]
    return all(base.is_Symbol and base.name.rstrip("_0123456789") in _PROBABILITIES for base in bases)


def with_complement(value: sp.Add) -> list[sp.Expr] | None:
    """The terms of ps − s + 1 as 1 − (1 − p)s, and of ps − p + 1 as 1 − p + ps; None for any other kind of sum."""
    one, rest = value.as_coeff_Add()
    subtracted, added = sp.sift(sp.Add.make_args(rest), is_negated, binary=True)
    if one != 1 or len(subtracted) != 1 or len(added) != 1 or has_unevaluated(value):
        return None
    whole, ratio = -subtracted[0], -added[0] / subtracted[0]
    if ratio.free_symbols & whole.free_symbols or _is_complement(1 - ratio) == _is_complement(1 - whole):
        return None
    if ratio.is_Symbol and _is_complement(1 - ratio):
        return [one, sp.Mul(-1, 1 - ratio, *sp.Mul.make_args(whole), evaluate=False)]
    return [one, -whole, added[0]] if whole.is_Symbol and _is_complement(1 - whole) else None


def _with_means(factors: Factors) -> Factors:
    """The factors with a sample's total over its size as its mean."""
    for base, power in factors:
        # A formula such as T(T − 1)/(n(n − 1)) stays in the total throughout.
        recurs = any(base in (*(other.args if other.is_Add else ()), *sp.Add.make_args(n)) for other, n in factors)
        if power.is_Integer and not recurs and (sample := _whole_sample(base)):
            letter, size = sample
            if sizes := [factor for factor in factors if factor[0] == size and is_negative(factor[1] * power)]:
                rest = [factor for factor in factors if factor not in (sizes[0], (base, power))]
                left = [(size, sizes[0][1] + power)] if sizes[0][1] + power != 0 else []
                return _with_means([*rest, *left, (SampleMeanSymbol(letter), power)])
    return factors


def _whole_sample(total: sp.Expr) -> tuple[sp.IndexedBase, sp.Expr] | None:
    """The letter and the size of a sample, observed or random, if this is the sum of all its terms."""
    if isinstance(total, SumOfTerms) and total.is_sample_total:
        return sp.IndexedBase(total.body.sequence.stem), total.size
    if isinstance(total, sp.Sum) and total.function.is_Indexed and len(total.limits) == 1:
        index, first, size = total.limits[0]
        return (total.function.base, size) if total.function.indices == (index,) and first == 1 else None
    return None


def common_factor_taken_out(exponent: sp.Add) -> tuple[sp.Expr, Factors] | None:
    """An exponent of two terms as −(y − 2)/6, −3(x − θ), λ(s − 1) or −x(3 − t), which sympy multiplies out."""
    if len(exponent.args) != 2 or exponent.is_number:
        return None
    first, second = sorted(exponent.args, key=lambda term: (bool(term.is_number), not is_negated(term)))
    (number, one), (other_number, other) = (term.as_coeff_Mul(rational=True) for term in (first, second))
    shared = {*sp.Mul.make_args(one)} & {*sp.Mul.make_args(other)}
    letters = sp.Mul(*shared)
    if not all(
        part == 1 or isinstance(part, sp.Symbol | sp.Indexed | sp.exp) for part in (one / letters, other / letters)
    ):
        return None
    if shared:
        size = sp.gcd(number, other_number) if number.q == other_number.q else sp.S.One
        has_unit = size * letters in (-first, second)
        number = -size if is_negated(first) and (is_negated(second) or not has_unit) else size
    elif abs(number) == 1 or not (other_number / number).is_Integer or (other != 1 and abs(other_number / number) > 1):
        return None
    rest = first / number / letters + second / number / letters
    return number, sorted([(rest, sp.S.One), *map(_base_and_power, shared)], key=factor_place)


def under_one_root(number: sp.Expr, factors: Factors, is_total: Callable[[sp.Expr], bool]) -> tuple[sp.Expr, Factors]:
    """The factors with their square roots joined, as in √(Σxᵢ²/(2n)), √(6π(y − 2)) and 1/(2√(3y))."""
    roots = [(x, power) for x, power in factors if abs(power) == sp.S.Half and not (x.is_Dummy or x == sp.E)]
    rest = [factor for factor in factors if factor not in roots]
    if len(roots) < 2:
        return number, factors
    if any((is_total(base) or (base.is_Rational and base.q > 1)) and power > 0 for base, power in roots):
        inside = sp.Mul(*(base ** (2 * power) for base, power in roots))
        if any(base.is_Integer for base, _ in roots):
            number, inside = signum(number), number**2 * inside
        return number, [*rest, (inside, sp.S.Half)]
    (surd, power), *others = roots
    if surd.is_Integer and number.is_Rational and number.q % surd == 0 and all(n < 0 for _, n in others):
        number, roots = number * surd, [(surd, -power), *others]
    for side in (sp.S.Half, -sp.S.Half):
        bases = [base for base, power in roots if power == side]
        rest += [(_unexpanded_product(bases), side)] if bases else []
    return number, sorted(rest, key=factor_place)


def _unexpanded_product(factors: list[sp.Expr]) -> sp.Expr:
    """The product, in which a number is not multiplied into a sum."""
    number, rest = sp.S.One, sp.S.One
    for coefficient, other in (factor.as_coeff_Mul() for factor in factors):
        number, rest = number * coefficient, rest * other
    return sp.Mul(number, rest, evaluate=False) if rest.is_Add and number != 1 else number * rest


def _with_root_of_pi(number: sp.Expr, factors: Factors) -> tuple[sp.Expr, Factors]:
    """The factors with √(2π) whole again, which sympy splits and rationalises."""
    surds = [factor for factor in factors if factor[0].is_Integer and factor[1] == sp.S.Half]
    halves = [factor for factor in factors if factor[0] == sp.pi and abs(factor[1]) == sp.S.Half]
    if not (surds and halves):
        return number, factors
    (whole, _), (_, power) = surds[0], halves[0]
    letters = [base for base, exponent in factors if base.is_Symbol and exponent == power]
    taken = [surds[0], halves[0], *((letter, power) for letter in letters)]
    rest = [factor for factor in factors if factor not in taken]
    return number * (whole if power < 0 else 1), [*rest, (sp.Mul(whole, sp.pi, *letters, evaluate=False), power)]
