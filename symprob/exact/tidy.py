"""Putting a value into the form that a book prints, by targeted rewriting. `simplify` is slow and makes it ugly."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import product
from operator import mul

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.cases import pieces_with_ranges
from symprob.exact.constants import floor, with_arguments
from symprob.exact.factors import Factor, factored_fraction, factorisation
from symprob.exact.identities import apply_identities, join_conjugate_roots, merge_powers
from symprob.exact.roots.implicit_root import ImplicitRoot
from symprob.exact.special_functions import with_small_tails
from symprob.thresholds.exact import HIGHEST_TIDIED_POWER, LARGEST_TIDIED, MOST_MULTIPLIED_SUMS

_OPENED = (sp.exp, sp.erf, sp.erfc, sp.log, sp.atan, sp.asin, sp.gamma, sp.lowergamma, sp.uppergamma, sp.Abs)


def tidy(value: sp.Expr, ranges: Assumptions | None = None) -> sp.Expr:
    """The value as a book would print it: the shortest of its factored, expanded and grouped forms.

    >>> p = sp.Symbol("p")
    >>> tidy((2 - p) / p**2 - 1 / p**2)
    (1 - p)/p**2
    """
    if value.is_Atom:
        return value
    ranges = ranges or Assumptions()
    return _with_positive_bases(_tidy(value, ranges), ranges)


def usual_share(value: sp.Expr) -> sp.Expr:
    """A share of a total of powers of e with the least of them cancelled, so that all shares have one denominator."""
    totals = [part.base for part in sp.Mul.make_args(value) if part.is_Pow and part.exp == -1 and part.base.is_Add]
    if len(totals) != 1 or any(term.could_extract_minus_sign() for term in totals[0].args):
        return value
    powers = [term.as_coeff_Mul()[1].as_base_exp() for term in totals[0].args]
    if not all(base == 1 or (base is sp.E and power.is_Rational) for base, power in powers):
        return value
    least = sp.exp(min(power if base is sp.E else sp.S.Zero for base, power in powers))
    return value * totals[0] / least / sp.Add(*(term / least for term in totals[0].args))


def _with_positive_bases(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """A product with (1 - t)⁴ for (t - 1)⁴ where t < 1."""
    if not isinstance(value, sp.Mul | sp.Pow):
        return value
    powers = (part for part in sp.Mul.make_args(value) if part.is_Pow and part.base.is_Add and part.exp.is_even)
    negative = (power for power in powers if ranges.signs(power.base) - {0} == {-1})
    return value.xreplace({power: (-power.base) ** power.exp for power in negative})


@lru_cache(maxsize=4096)
def _tidy(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    value = ranges.refined(value)
    if value.has(sp.Piecewise) and not any(s.has(sp.Piecewise) for s in value.atoms(sp.Sum, sp.Integral)):
        value = ranges.refined(sp.piecewise_fold(value))
        if isinstance(value, sp.Piecewise):
            return sp.Piecewise(
                *((tidy(piece, within), test) for piece, test, within in pieces_with_ranges(value, ranges))
            )
    if not isinstance(value, sp.Expr) or value.is_Atom or _has_infinity(value) or printed_size(value) > LARGEST_TIDIED:
        return value
    vanishing = (power for power in value.atoms(sp.Pow) if power.base == 0 and ranges.sign(power.exp) == 1)
    value = with_small_tails(value.xreplace(dict.fromkeys(vanishing, sp.S.Zero)))
    inner = _tidy_arguments(value, ranges)
    forms = [
        form
        for start in dict.fromkeys((apply_identities(inner, ranges), inner))
        for form in _equal_forms(start, ranges)
        # Factoring takes 0^(n - 1) for 0^n/0.
        if form is start or not _has_infinity(form)
    ]
    shortest = min(map(merge_powers, dict.fromkeys(forms)), key=printed_size)
    shortest = sp.Add(*map(_with_decay_multiplied_in, sp.Add.make_args(shortest)))
    shortest = join_conjugate_roots(shortest, ranges)
    return value if shortest != value and _differ_at_a_point(value, shortest, ranges) else shortest


def _with_decay_multiplied_in(term: sp.Expr) -> sp.Expr:
    """A falling exponential times sums of exponentials, as one sum: e^(-2z) - e^(-5z) for (e^(3z) - 1)e^(-5z)."""
    factors = [
        factor for factor in sp.Mul.make_args(term) if factor.has(sp.exp) or (term.is_number and factor.has(sp.E))
    ]
    decays, sums = sp.sift(factors, lambda factor: isinstance(factor, sp.exp), binary=True)
    is_falling = any(decay.exp.could_extract_minus_sign() for decay in decays)
    if not (is_falling and 0 < len(sums) <= 2 and all(factor.is_Add for factor in sums)):
        return term
    decay, exponentials = sp.Mul(*decays), sp.Tuple(*sums).atoms(sp.exp)
    if not all(inner.free_symbols == decay.free_symbols for inner in exponentials):
        return term
    rest = sp.Mul(*(factor for factor in term.args if factor not in factors))
    terms = (merge_powers(sp.Mul(decay, *parts)) for parts in product(*(factor.args for factor in sums)))
    return rest * sp.Add(*(part.replace(sp.exp, lambda power: sp.exp(sp.expand_mul(power))) for part in terms))


def _differ_at_a_point(value: sp.Expr, form: sp.Expr, ranges: Assumptions) -> bool:
    """Whether a trial point shows the forms to differ. Identities of roots and gamma functions have conditions."""
    delicate = value.has(sp.gamma, sp.factorial) or any(not power.exp.is_Integer for power in value.atoms(sp.Pow))
    if not delicate or value.has(sp.Sum, sp.Integral, sp.Product, sp.Indexed, ImplicitRoot):
        return False
    points = ({symbol: ball(x) for symbol, x in point.items()} for point in ranges.points(value.free_symbols, 1))
    return any(abs(ball(value, point) - ball(form, point)) > 0 for point in points)


def _has_infinity(value: sp.Basic) -> bool:
    if isinstance(value, sp.Sum | sp.Integral):
        return False
    return value in (sp.oo, -sp.oo, sp.nan, sp.zoo) or any(map(_has_infinity, value.args))


def printed_size(value: sp.Basic) -> float:
    """About how long the value is in print."""
    if value.is_Rational:
        top, bottom = int(value.p), int(value.q)
        return 0.4 * (top < 0) + (abs(top) != 1) + (bottom != 1) + (top * bottom).bit_length() / 40
    if value.is_Pow and value.exp.is_Rational:
        return printed_size(value.base) + (0.3 if value.exp == -1 else 0.6) + (1.5 if _is_nested(value) else 0)
    own = len(value.args) / 2 if value.is_Add else int(not value.is_Mul)
    return sum(map(printed_size, value.args)) + own


def _is_nested(power: sp.Pow) -> bool:
    """Whether it divides by a sum of symbols and fractions, and so would be printed as a fraction of fractions."""
    if not (power.exp.is_Integer and power.exp < 0 and power.base.is_Add) or power.base.is_number:
        return False
    return any(not term.as_coeff_Mul()[0].is_Integer for term in power.base.args)


def _tidy_arguments(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value with the arguments of its functions tidied, and the bases of its roots."""
    if isinstance(value, _OPENED):
        return with_arguments(value, [_tidy(part, ranges) for part in value.args])
    if value.is_Pow and not value.exp.is_Integer:
        return tidy(value.base, ranges) ** value.exp
    if not (value.is_Add or value.is_Mul or value.is_Pow):
        return value
    parts = tuple(part if part.is_Atom else _tidy_arguments(part, ranges) for part in value.args)
    return value if parts == value.args else value.func(*parts)


def _equal_forms(value: sp.Expr, ranges: Assumptions) -> Iterator[sp.Expr]:
    """Equal forms, the preferred first."""
    sums = value.atoms(sp.Add)
    huge = any(p.exp.is_Integer and abs(p.exp) > HIGHEST_TIDIED_POWER and p.base.is_Add for p in value.atoms(sp.Pow))
    try:
        constant, factors = _factors_with_roots_whole(value) if sums and not huge else (value, ())
    except Unsolved:
        constant, factors = value, ()
    if factors:
        factored = _factored_form(constant, factors, ranges)
        terms = _expanded_forms(constant, factors, ranges)
        yield from (*terms, factored) if value.is_number else (factored, *terms)
    else:
        yield constant
    yield value
    if factors and value.is_Add and any(len(term.atoms(sp.Add)) > 1 for term in value.args):
        yield sp.Add(*(min(term, factored_fraction(term), key=printed_size) for term in value.args))
    if factors and value.is_Add and value.is_number and any(term.has(sp.Add) for term in value.args):
        yield sp.Add(*(min(_equal_forms(term, ranges), key=printed_size) for term in value.args))


def _factors_with_roots_whole(value: sp.Expr) -> tuple[sp.Expr, tuple[Factor, ...]]:
    """The factors, with a root of a symbol as a letter of its own, so that k - 1 does not become (√k - 1)(√k + 1)."""
    roots = [p for p in value.atoms(sp.Pow) if p.base.is_Symbol and p.exp.is_Rational and not p.exp.is_Integer]
    masks = {root: root.base ** floor(root.exp) * _Mask(root.base ** (root.exp % 1)) for root in roots}
    constant, factors = factorisation(_masked(value, masks) if masks else value)
    bare = tuple(letter.replace(_Mask, lambda root: root) for letter in factors[0].letters) if masks and factors else ()
    return constant, tuple(replace(factor, letters=bare) for factor in factors) if bare else factors


class _Mask(sp.Function):
    """Hides its argument from the factoriser."""


def _masked(value: sp.Expr, masks: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    if value in masks or not (value.is_Add or value.is_Mul or (value.is_Pow and value.exp.is_Integer)):
        return masks.get(value, value)
    return value.func(*(_masked(part, masks) for part in value.args))


def _factored_form(constant: sp.Expr, factors: tuple[Factor, ...], ranges: Assumptions) -> sp.Expr:
    """The factors multiplied, each with the sign that a book gives it: 1 - p, and 1 - e^(-x)."""
    # A root that was masked may be a letter twice.
    letters: dict[sp.Expr, int] = {}
    for factor in (f for f in factors if len(f.polynomial) == 1):
        letters[factor.expression] = letters.get(factor.expression, 0) + factor.power
    sums: list[tuple[sp.Expr, int]] = []
    doubtful = []
    for factor in _sums_with_exponentials_rejoined(factors):
        base = factor.expression
        for letter, height in zip(factor.letters, factor.polynomial.degrees(), strict=True):
            share = int(height) * factor.power
            if share and letter.as_base_exp()[0] is sp.E and letters.get(letter, 0) / share <= -1:
                base = sp.Add(*(term / letter ** int(height) for term in base.args))
                letters[letter] += share
        signs = ranges.signs(base) - {0} if any(t.could_extract_minus_sign() for t in base.args) else {1}
        if signs == {-1}:
            base, constant = -base, constant * (-1) ** (factor.power % 2)
        elif signs != {1} and factor.power % 2:
            doubtful.append(len(sums))
        sums.append((base, factor.power))
    if constant < 0 and doubtful:
        place = max(doubtful, key=lambda place: sums[place][1] > 0)
        sums[place], constant = (-sums[place][0], sums[place][1]), -constant
    return sp.Mul(constant, *(base**power for base, power in (*letters.items(), *sums)))


def _sums_with_exponentials_rejoined(factors: tuple[Factor, ...]) -> list[Factor]:
    """The factors that are sums, with e² - 1 for (e - 1)(e + 1)."""
    sums = [factor for factor in factors if len(factor.polynomial) > 1]
    for power in {factor.power for factor in sums}:
        alike = [factor for factor in sums if factor.power == power and factor.expression.has(sp.exp, sp.E)]
        if alike[1:] and len(whole := reduce(mul, (factor.polynomial for factor in alike))) == 2:
            sums = [replace(alike[0], polynomial=whole), *(factor for factor in sums if factor not in alike)]
    return sums


def _expanded_forms(constant: sp.Expr, factors: tuple[Factor, ...], ranges: Assumptions) -> list[sp.Expr]:
    """The value multiplied out; and so again with one factored coefficient for each function in it."""
    above = [factor for factor in factors if factor.power > 0 and len(factor.polynomial) > 1]
    if not above or sum(factor.power for factor in above) > MOST_MULTIPLIED_SUMS:
        return []
    polynomial = reduce(mul, (factor.polynomial**factor.power for factor in above))
    rest = _factored_form(constant, tuple(factor for factor in factors if factor not in above), ranges)
    numerator = replace(above[0], polynomial=polynomial).expression
    terms = [rest * term for term in sp.Add.make_args(numerator)]
    groups: dict[sp.Expr, list[sp.Expr]] = {}
    for term in terms:
        function = sp.Mul(*(part for part in sp.Mul.make_args(term) if _is_function(part)))
        groups.setdefault(function, []).append(term / function)
    forms = [sp.Add(*terms), rest * numerator]
    if not rest.is_number and len(terms) > 2:
        forms += _linear_part_forms(rest, numerator, ranges)
    if 1 < len(groups) < len(terms):
        forms.append(sp.Add(*(_multiple_of(function, sp.Add(*parts), ranges) for function, parts in groups.items())))
    return forms


def _multiple_of(function: sp.Expr, coefficient: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The function times the shortest form of its coefficient, with the sign taken out of a negative sum."""
    shortest = min(_equal_forms(coefficient, ranges), key=printed_size)
    is_negative = function != 1 and shortest.is_Add and not shortest.is_number and ranges.sign(shortest) == -1
    return sp.Mul(-1, -shortest, function) if is_negative else function * shortest


def _linear_part_forms(scale: sp.Expr, numerator: sp.Expr, ranges: Assumptions) -> list[sp.Expr]:
    """A product as a multiple of one symbol plus the rest, where that multiple is short: b + n(x - m)²/(n + 1)."""
    for symbol in sorted(numerator.free_symbols - scale.free_symbols, key=sp.default_sort_key):
        rest, terms = numerator.as_independent(symbol, as_Add=True)
        slope = sp.Add(*(term / symbol for term in sp.Add.make_args(terms)))
        is_linear = rest != 0 and slope.is_Add and not slope.has(symbol)
        if is_linear and not (weight := factored_fraction(scale * slope)).has(sp.Add):
            return [weight * symbol + min(_equal_forms(scale * rest, ranges), key=printed_size)]
    return []


def _is_function(factor: sp.Expr) -> bool:
    return bool(factor.is_Function or (factor.is_Pow and (factor.base.is_Function or not factor.exp.is_number)))


def tidy_constant(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """`tidy`, but one fraction such as (n + 1)/n if it is a rational function of sizes."""
    is_in_sizes = all(symbol.is_integer for symbol in value.free_symbols) and not value.is_polynomial()
    return sp.factor(value) if is_in_sizes and value.is_rational_function() else tidy(value, ranges)


def tidy_factored(value: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """`tidy`, starting from the factors of a rational function, as books give a moment."""
    return tidy(sp.factor(value) if value.is_rational_function() else value, ranges)
