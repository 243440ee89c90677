"""The sign prover: the signs that an expression can take where some inequalities hold. Only proof rules one out."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from itertools import pairwise, product

import sympy as sp

from symprob.exact.balls import ball, ball_centre
from symprob.exact.constants import (
    ceiling,
    floor,
    is_below,
    is_infinite,
    is_negative,
    is_nonnegative,
    is_nonpositive,
    is_nonzero,
    is_positive,
    number_sign,
    order,
)
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.fourier_motzkin import LinearInequality, are_contradictory, linear_inequality
from symprob.exact.orthants import polynomial_signs
from symprob.exact.precision import working_precision
from symprob.thresholds.exact import LARGEST_SIGNED_SUM, MOST_ORTHANT_SYMBOLS, MOST_SIGN_BISECTIONS

Signs = frozenset[int]
Inequality = tuple[sp.Expr, bool]
"""An expression that is positive or, if the flag is false, at least zero."""
Known = frozenset[Inequality]

ANY, POSITIVE, NONNEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({0, 1})
_ODD_AND_RISING = (sp.erf, sp.erfinv, sp.atan, sp.asin, sp.sinh, sp.tanh, sp.asinh, sp.sign)
_POSITIVE_ON_POSITIVES = (sp.gamma, sp.beta, sp.uppergamma, sp.lowergamma)


@lru_cache(maxsize=16384)
def signs(expression: sp.Expr, known: Known) -> Signs:
    """The signs of the expression, wherever it is defined and the known inequalities hold."""
    if expression is sp.oo or expression is sp.S.NegativeInfinity:
        return frozenset({1 if expression is sp.oo else -1})
    if expression.is_number:
        found = number_sign(expression)
        return ANY if found is None else frozenset({found})
    known = connected_inequalities(expression.free_symbols, known)
    possible = _by_structure(expression, known)
    if len(possible) > 1:
        possible = _by_linear_bounds(expression, known, possible)
    # Only a linear argument is worth trying just to rule out zero in a power or a function.
    if len(possible) <= 1 or not expression.is_Add or is_linear(expression):
        return possible
    if sp.count_ops(expression) <= LARGEST_SIGNED_SUM:
        for method in (_by_ratio, _by_factors, _by_orthants, _by_linear_symbol, _in_one_symbol):
            possible &= method(expression, known)
            if len(possible) <= 1:
                break
    return possible


def connected_inequalities(symbols: Iterable[sp.Symbol], known: Known) -> Known:
    """The inequalities that bear on the symbols, directly or through one another."""
    about, reached, found = _inequalities_by_symbol(known), set(symbols), set[Inequality]()
    pending = list(reached)
    while pending:
        for inequality in about.get(pending.pop(), ()):
            found.add(inequality)
            pending += _symbols(inequality[0]) - reached
            reached |= _symbols(inequality[0])
    return frozenset(found)


@lru_cache(maxsize=256)
def _inequalities_by_symbol(known: Known) -> dict[sp.Symbol, list[Inequality]]:
    about: dict[sp.Symbol, list[Inequality]] = {}
    for inequality in known:
        for symbol in _symbols(inequality[0]):
            about.setdefault(symbol, []).append(inequality)
    return about


@lru_cache(maxsize=8192)
def _symbols(expression: sp.Expr) -> frozenset[sp.Symbol]:
    return frozenset(expression.free_symbols)


def _product_signs(first: Signs, second: Signs) -> Signs:
    return frozenset(a * b for a, b in product(first, second))


def _by_structure(expression: sp.Expr, known: Known) -> Signs:
    """The signs that follow from those of the arguments, by the rules for sums, products, powers and functions."""
    parts = expression.args
    if expression.is_Symbol:
        # Asking a symbol what it was not told sets off a slow search that finds nothing.
        told = expression.assumptions0
        ruled_out = {1: told.get("positive"), 0: told.get("zero"), -1: told.get("negative")}
        return frozenset(sign for sign, holds in ruled_out.items() if holds is not False)
    if expression.is_Mul:
        return reduce(_product_signs, (signs(factor, known) for factor in parts))
    if expression.is_Add:
        terms = [signs(term, known) for term in parts]
        for side in (1, -1):
            if all(-side not in term for term in terms):
                return frozenset({side, 0} if all(0 in term for term in terms) else {side})
    if expression.is_Pow:
        return _power_signs(expression, known)
    if (found := _function_signs(expression, known)) is not None:
        return found
    # Sympy takes exp(p/q) in a sum for a polynomial of degree p, and may never finish factoring it.
    if expression.is_Add and (is_linear(expression) or expression.has(sp.exp)):
        return ANY
    if is_positive(expression):
        return POSITIVE
    return NONNEGATIVE if is_nonnegative(expression) else ANY


def _power_signs(power: sp.Pow, known: Known) -> Signs:
    base, exponent = signs(power.base, known), power.exp
    if signs(exponent, known) == {-1}:
        base -= {0}
    if exponent.is_odd:
        return base
    if exponent.is_even or (exponent.is_Rational and not exponent.is_Integer):
        return frozenset(map(abs, base)) | (frozenset() if is_nonzero(exponent) else POSITIVE)
    return base | POSITIVE if -1 not in base else base | {1, -1}


def _function_signs(expression: sp.Expr, known: Known) -> Signs | None:
    """The signs of a named function, a `Sum` or a `Product`; None if no rule for it applies."""
    parts = expression.args
    if isinstance(expression, sp.exp | sp.cosh | sp.erfc):
        return POSITIVE
    if isinstance(expression, sp.log):
        return signs(parts[0] - 1, known)
    if isinstance(expression, sp.Abs):
        return frozenset(map(abs, signs(parts[0], known)))
    if isinstance(expression, _ODD_AND_RISING):
        return signs(parts[0], known)
    if isinstance(expression, _POSITIVE_ON_POSITIVES) and all(signs(part, known) == POSITIVE for part in parts):
        return POSITIVE
    if isinstance(expression, sp.factorial) and signs(parts[0] + 1, known) == POSITIVE:
        return POSITIVE
    if isinstance(expression, sp.binomial) and all(-1 not in signs(p, known) for p in (parts[1], parts[0] - parts[1])):
        return POSITIVE
    if isinstance(expression, sp.sin | sp.cos):
        angle = parts[0] if isinstance(expression, sp.sin) else parts[0] + sp.pi / 2
        ends = signs(angle, known) | signs(sp.pi - angle, known)
        return ANY if -1 in ends else ends | POSITIVE
    if isinstance(expression, sp.Sum | sp.Product):
        body = signs(expression.function, frozenset(k for k in known if not k[0].has(*expression.variables)))
        if -1 not in body and all(signs(high - low + 1, known) == POSITIVE for _, low, high in expression.limits):
            return body
    return None


def _term_rows(term: sp.Expr, known: Known) -> Iterator[LinearInequality]:
    """Linear inequalities that bound a nonlinear term, which Fourier-Motzkin elimination treats as a symbol."""
    if term.is_number:
        with working_precision(64):
            enclosure = ball(term)
            if enclosure.is_finite():
                low, high = (sp.Rational(ball_centre(end)) for end in (enclosure.lower(), enclosure.upper()))
                yield from (linear_inequality(term - low, False), linear_inequality(high - term, False))
        return
    # Only the structure of the term is used, which keeps this from going round in circles.
    possible = _by_structure(term, known if term.is_Symbol else frozenset(k for k in known if not k[0].has(term)))
    for side in (1, -1):
        if -side not in possible:
            yield linear_inequality(side * term, 0 not in possible)
    if isinstance(term, sp.erf | sp.tanh | sp.sin | sp.cos):
        yield from (linear_inequality(1 - side * term, isinstance(term, sp.erf | sp.tanh)) for side in (1, -1))
    if isinstance(term, sp.floor | sp.ceiling):
        gap = term.args[0] - term if isinstance(term, sp.floor) else term - term.args[0]
        yield from (linear_inequality(gap, False), linear_inequality(1 - gap, True))
    if isinstance(term, sp.Abs | sp.Max):
        yield from (linear_inequality(term - part, False) for part in term.args)
    if isinstance(term, sp.Abs):
        yield linear_inequality(term + term.args[0], False)
    if isinstance(term, sp.Min):
        yield from (linear_inequality(part - term, False) for part in term.args)
    if isinstance(term, sp.exp) or (term.is_Pow and -1 not in signs(term.base, known)):
        base, exponent = term.as_base_exp()
        growth = _product_signs(signs(base - 1, known), signs(exponent, known))
        yield from (linear_inequality(side * (term - 1), 0 not in growth) for side in (1, -1) if -side not in growth)


def linear_rows(inequalities: Iterable[Inequality], known: Known, *extra: sp.Expr) -> set[LinearInequality]:
    """The inequalities as rows, with the bounds of every term in them and in `extra`."""
    rows = {linear_inequality(*inequality) for inequality in inequalities}
    terms = {term for r in (*rows, *(linear_inequality(e, False) for e in extra)) for term, _ in r.terms}
    return rows.union(*(_term_rows(term, known) for term in terms))


def _by_linear_bounds(expression: sp.Expr, known: Known, possible: Signs) -> Signs:
    """Those of the possible signs that Fourier-Motzkin elimination does not refute."""
    if not (known or expression.is_Add):
        return possible
    rows = linear_rows(known, frozenset(k for k in known if is_linear(k[0])), expression)
    trials = {
        1: [linear_inequality(expression, True)],
        -1: [linear_inequality(-expression, True)],
        0: [linear_inequality(expression, False), linear_inequality(-expression, False)],
    }
    return frozenset(sign for sign in possible if not are_contradictory([*rows, *trials[sign]]))


def is_linear(expression: sp.Expr) -> bool:
    """Whether the expression is a sum of constants and rational multiples of symbols."""
    return all(term.is_Symbol or term.is_number for term, _ in linear_inequality(expression, False).terms)


def _by_ratio(expression: sp.Expr, known: Known) -> Signs:
    """A difference of two powers of one base has the sign that the difference of their exponents gives it."""
    if len(expression.args) != 2 or not all(term.has(sp.exp, sp.Pow) for term in expression.args):
        return ANY
    first, second = expression.args
    base, exponent = sp.powsimp(-second / first).as_base_exp()
    if not exponent.free_symbols or 0 in signs(first, known) or signs(base, known) != POSITIVE:
        return ANY
    return _product_signs(signs(-first, known), _product_signs(signs(base - 1, known), signs(exponent, known)))


def _by_factors(expression: sp.Expr, known: Known) -> Signs:
    factored = factored_fraction(expression)
    if factored.is_number:
        return signs(factored, known)
    constant, rest = factored.as_coeff_Mul()
    if not rest.is_Add:
        return _by_structure(factored, known)
    # a + b√c has the sign of its larger term, which squaring reveals.
    roots = [p for p in rest.atoms(sp.Pow) if p.exp == sp.S.Half and p.free_symbols]
    if len(roots) == 1 and (polynomial := rest.as_poly(roots[0])) is not None and polynomial.degree() == 1:
        b, a = polynomial.all_coeffs()
        difference = sp.expand(a**2 - b**2 * roots[0].base)
        if not difference.has(roots[0]) and not any(p.exp == sp.S.Half for p in difference.atoms(sp.Pow)):
            larger = signs(difference, known)
            found = set(signs(a, known) if 1 in larger else ())
            found |= signs(b * roots[0], known) if -1 in larger else set()
            found |= {0} | (signs(a, known) & signs(b * roots[0], known)) if 0 in larger else set()
            return _product_signs(frozenset(found), signs(constant, known))
    return ANY


def _by_orthants(expression: sp.Expr, known: Known) -> Signs:
    """The signs of a polynomial, from its coefficients once the region is mapped onto an orthant."""
    symbols = expression.free_symbols.union(*(_symbols(side) for side, _ in known))
    constants = expression.atoms(sp.NumberSymbol).union(*(side.atoms(sp.NumberSymbol) for side, _ in known))
    if len(symbols) > MOST_ORTHANT_SYMBOLS:
        return ANY
    letters = sorted(symbols | constants, key=sp.default_sort_key)
    own = [r for letter in letters for r in _term_rows(letter, frozenset())]
    bounds = [*known, *((sp.Add(*(t * c for t, c in r.terms), r.constant), r.strict) for r in own)]
    return polynomial_signs(expression, letters, bounds)


def _by_linear_symbol(expression: sp.Expr, known: Known) -> Signs:
    """Split off the multiple of one symbol, which may leave a square that factoring reveals."""
    if len(expression.args) < 4:
        return ANY
    for symbol in sorted(expression.free_symbols, key=sp.default_sort_key):
        rest, terms = expression.as_independent(symbol, as_Add=True)
        slope = sp.Add(*(term / symbol for term in sp.Add.make_args(terms)))
        if rest != 0 and not slope.has(symbol) and len(own := signs(symbol, known)) == 1:
            parts = _product_signs(own, signs(slope, known)), signs(rest, known)
            either = parts[0] | parts[1]
            if {1, -1} <= either:
                return ANY
            return either if 0 in parts[0] & parts[1] else either - {0}
    return ANY


@lru_cache(maxsize=4096)
def interval_of(symbol: sp.Symbol, known: Known) -> sp.Interval:
    """An interval with constant ends that holds the symbol, from the inequalities in it alone."""
    low = (sp.S.Zero, is_positive(symbol)) if is_nonnegative(symbol) else (-sp.oo, True)
    high = (sp.S.Zero, is_negative(symbol)) if is_nonpositive(symbol) else (sp.oo, True)
    for side, strict in known:
        if _symbols(side) == {symbol} and (slope := derivative(side, symbol)).is_number and slope != 0:
            end = sp.expand(symbol - side / slope)
            if is_positive(slope) and (is_positive(end - low[0]) or (end == low[0] and strict)):
                low = (end, strict)
            elif is_negative(slope) and (is_negative(end - high[0]) or (end == high[0] and strict)):
                high = (end, strict)
    return sp.Interval(low[0], high[0], low[1], high[1])


def _in_one_symbol(expression: sp.Expr, known: Known) -> Signs:
    """The signs on an interval: between the exact roots of a polynomial, or else by bisection with balls."""
    if len(expression.free_symbols) != 1:
        return ANY
    (symbol,) = expression.free_symbols
    interval = interval_of(symbol, known)
    if not isinstance(interval, sp.Interval) or interval.free_symbols:
        return ANY
    polynomial = expression.as_poly(symbol)
    if polynomial is not None and (polynomial.domain.is_QQ or polynomial.domain.is_ZZ):
        roots = list(dict.fromkeys(polynomial.real_roots()))
        inside = [root for root in roots if is_below(interval.start, root) and is_below(root, interval.end)]
        edges = [interval.start, *inside, interval.end]
        found = {number_sign(expression.xreplace({symbol: fraction_between(a, b)})) for a, b in pairwise(edges)}
        closed = [end for end, is_open in zip(interval.args[:2], interval.args[2:], strict=True) if not is_open]
        found |= {0} if inside or any(order(end, root) == 0 for end in closed for root in roots) else set()
        return ANY if None in found else frozenset(sign for sign in found if sign is not None)
    return _by_bisection(expression, symbol, interval) if not is_infinite(interval.measure) else ANY


def fraction_between(low: sp.Expr, high: sp.Expr) -> sp.Rational:
    """A simple fraction strictly between two constants."""
    if low is -sp.oo:
        return sp.S.Zero if high is sp.oo else ceiling(high) - 1
    if high is sp.oo:
        return floor(low) + 1
    scale = 1
    while not is_below(found := (floor(low * scale) + 1) / sp.Integer(scale), high):
        scale *= 2
    return found


def _by_bisection(expression: sp.Expr, symbol: sp.Symbol, interval: sp.Interval) -> Signs:
    found: set[int] = set()
    with working_precision(64):
        pending = [(ball(interval.start).lower(), ball(interval.end).upper())]
        for _ in range(MOST_SIGN_BISECTIONS):
            if not pending:
                return frozenset(found)
            low, high = pending.pop()
            enclosure = ball(expression, {symbol: low.union(high)})
            if enclosure > 0 or enclosure < 0:
                found.add(1 if enclosure > 0 else -1)
            else:
                middle = ((low + high) / 2).mid()
                pending += [(low, middle), (middle, high)]
    return ANY
