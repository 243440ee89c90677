"""Antiderivatives of a polynomial times powers of linear and quadratic functions."""

from functools import lru_cache

import sympy as sp

from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.kernel import IntegrandKernel, coefficients_by_function, kernel_of
from symprob.exact.integrals.span import Span
from symprob.exact.special_functions import beta_function
from symprob.thresholds.exact import HIGHEST_TERMWISE_DEGREE, LARGE_POWER, LONGEST_BETA_REDUCTION, LONGEST_REDUCTION

_HALF = sp.S.Half


def algebraic_antiderivative(kernel: IntegrandKernel, span: Span) -> sp.Expr | None:
    """An antiderivative of the kernel, less its constant, if it is algebraic and of a standard kind."""
    x, core = span.x, dict(kernel.other_powers)
    if kernel.exponent != 0 or any(degree_bound(base, x) is None or power.has(x) for base, power in core.items()):
        return None
    polynomial = kernel.polynomial
    high = (degree_bound(polynomial, x) or 0) > HIGHEST_TERMWISE_DEGREE
    lengthy = high and (kernel.is_huge or polynomial.free_symbols == {x})
    if lengthy and (found := _by_incomplete_betas(kernel, span)) is not None:
        return found
    if not core:
        base, power = max(kernel.powers.items(), key=lambda pair: pair[1], default=(x, sp.S.Zero))
        alone = power > 4 or (power > 1 and len(kernel.powers) == 1)
        core = {base: power} if alone and degree_bound(base, x) == 1 else {x: sp.S.Zero}
        polynomial /= base ** core.get(base, 0)
    if (degree_bound(polynomial, x) or 0) > HIGHEST_TERMWISE_DEGREE and kernel.is_huge:
        return None
    if len(core) == 1:
        ((base, power),) = core.items()
        if degree_bound(base, x) == 1:
            terms = in_powers_of(base, polynomial, x).items()
            return sp.Add(*(weight * (_power_rule(base, power + k, span) / base.diff(x)) for k, weight in terms))
        return _polynomial_times_quadratic(polynomial, base, power, span) if degree_bound(base, x) == 2 else None
    if len(core) > 2 or all(power.is_Integer for power in core.values()):
        return None
    first, second = core.values()
    # Each step of the reduction adds a term, and a long row of them says less than one incomplete beta function.
    long = (first + second).is_Rational and first + second > LONGEST_BETA_REDUCTION
    if long and (found := _by_incomplete_beta(kernel.powers, span)) is not None:
        return found
    if (first - second).is_Integer and all(degree_bound(base, x) == 1 for base in core):
        least = second if first - second > 0 else first
        polynomial *= sp.Mul(*(base ** (power - least) for base, power in core.items()))
        if (found := _polynomial_times_quadratic(polynomial, sp.expand(sp.Mul(*core)), least, span)) is not None:
            return found
    return _by_incomplete_beta(kernel.powers, span)


def in_powers_of(line: sp.Expr, polynomial: sp.Expr, x: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    """The polynomial's coefficient of each power of a linear function."""
    slope = line.diff(x)
    shifted = polynomial if line == x else polynomial.xreplace({x: (x - line.xreplace({x: 0})) / slope})
    return {
        sp.S.Zero if term == 1 else term.as_base_exp()[1]: w for term, w in coefficients_by_function(shifted, x).items()
    }


def _power_rule(u: sp.Expr, n: sp.Expr, span: Span) -> sp.Expr:
    """An antiderivative of u^n with respect to u."""
    return sp.log(span.modulus(u)) if n == -1 else u ** (n + 1) / (n + 1)


def _polynomial_times_quadratic(polynomial: sp.Expr, quadratic: sp.Expr, n: sp.Expr, span: Span) -> sp.Expr | None:
    """An antiderivative of polynomial × quadratic^n, by repeated division."""
    slope, total = quadratic.diff(span.x), sp.S.Zero
    while polynomial != 0:
        polynomial, remainder = sp.div(polynomial, quadratic, span.x)
        multiple, rest = sp.div(remainder, slope, span.x)
        plain = _power_of_quadratic(quadratic, n, span) if rest != 0 else sp.S.Zero
        if plain is None:
            return None
        total += rest * plain + multiple * _power_rule(quadratic, n, span)
        n += 1
    return total


def _power_of_quadratic(q: sp.Expr, n: sp.Expr, span: Span) -> sp.Expr | None:
    """An antiderivative of q^n, by the standard forms and the reduction formula."""
    x = span.x
    c, b, a = (in_powers_of(x, q, x).get(k, sp.S.Zero) for k in range(3))
    slope, gap = 2 * a * x + b, factored_fraction(4 * a * c - b**2)
    if not (2 * n).is_Integer or abs(n) > LONGEST_REDUCTION:
        side = span.side(slope)
        if not (side and all(span.side(part) == 1 for part in (a, gap, -n - _HALF))):
            return None
        tail = _beta_integral(-n - _HALF, _HALF, factored_fraction(gap / (4 * a * q)))
        return -side * (gap / (4 * a)) ** n * sp.sqrt(gap) / (4 * a) * tail
    if n == 0:
        return x
    if n == -1 and span.is_positive(gap):
        return 2 / sp.sqrt(gap) * sp.atan(sp.factor_terms(slope) / sp.sqrt(gap))
    if n == -1:
        root = sp.sqrt(-gap)
        return (sp.log(span.modulus(slope - root)) - sp.log(span.modulus(slope + root))) / root
    if n == -_HALF and span.is_positive(-a):
        return -sp.asin(sp.factor_terms(slope) / sp.sqrt(sp.factor_terms(-gap))) / sp.sqrt(-a)
    if n == -_HALF:
        argument = x + b / (2 * a) + sp.sqrt(q) / sp.sqrt(a)
        # The argument can vanish only where the quadratic is a perfect square.
        if span.vanishes(gap):
            return None
        return sp.log(argument if span.is_positive(gap) else span.modulus(argument)) / a**_HALF
    nearer = _power_of_quadratic(q, n - 1 if n > 0 else n + 1, span) if n != -3 * _HALF else sp.S.Zero
    if nearer is None:
        return None
    if n > 0:
        return (slope * q**n + n * gap * nearer) / (2 * a * (2 * n + 1))
    return (2 * a * (2 * n + 3) * nearer - slope * q ** (n + 1)) / ((n + 1) * gap)


def _beta_integral(a: sp.Expr, b: sp.Expr, u: sp.Expr) -> sp.Expr:
    """The incomplete beta function B_u(a, b), not divided by B(a, b)."""
    return beta_function(a, b) * sp.betainc_regularized(a, b, 0, u)


def _by_incomplete_betas(kernel: IntegrandKernel, span: Span) -> sp.Expr | None:
    """An antiderivative of two powers of linear functions, term by term of a short polynomial beside them."""
    short = {base: n for base, n in kernel.polynomial_powers.items() if n <= LARGE_POWER and len(kernel.powers) > 2}
    powers = {base: n for base, n in kernel.powers.items() if base not in short}
    if len(powers) != 2 or degree_bound(line := next(iter(powers)), span.x) != 1:
        return None
    total = sp.S.Zero
    for k, weight in in_powers_of(line, sp.Mul(*(base**n for base, n in short.items())), span.x).items():
        if (term := _by_incomplete_beta(powers | {line: powers[line] + k}, span)) is None:
            return None
        total += weight * term
    return total


def _by_incomplete_beta(powers: dict[sp.Expr, sp.Expr], span: Span) -> sp.Expr | None:
    """An antiderivative of f^p g^q, for positive linear f and g, as an incomplete beta function."""
    x = span.x
    if len(powers) != 2 or any(degree_bound(base, x) != 1 or span.side(base) != 1 for base in powers):
        return None
    for (f, p), (g, q) in (powers.items(), reversed(powers.items())):
        rise, other = f.diff(x), g.diff(x)
        cross = sp.expand(rise * g - other * f)
        if not all(span.side(part) == 1 for part in (rise, cross, p + 1)):
            continue
        scale = cross ** (p + q + 1) / rise ** (q + 1)
        if span.side(other) == -1 and span.side(q + 1) == 1:
            return scale / (-other) ** (p + 1) * _beta_integral(p + 1, q + 1, -other * f / cross)
        if span.side(other) == 1 and span.side(-p - q - 1) == 1:
            return scale / other ** (p + 1) * _beta_integral(p + 1, -p - q - 1, other * f / (rise * g))
    return None


def rationalise_denominator(kernel: IntegrandKernel, span: Span) -> list[sp.Expr]:
    """The kernel with a denominator such as 1 + √(1 + x²) rationalised, as terms; one term if that cannot be done."""
    x, body = span.x, kernel.constant * kernel.function
    for base, n in kernel.other_powers.items():
        roots = {p.base for p in base.atoms(sp.Pow) if (p.exp + _HALF).is_Integer and degree_bound(p.base, x) == 2}
        if n.is_Integer and n < 0 and base.is_Add and len(roots) == 1:
            halves = {p: -p for p in base.atoms(sp.Pow) if p.base in roots and not p.exp.is_Integer}
            conjugate = base.xreplace(halves)
            norm = sp.expand(base * conjugate)
            if norm.is_rational_function(x) and (span.side(norm) or span.side(conjugate)):
                return kernel_of(body / base**n * conjugate**-n * factored_fraction(norm) ** n, span).terms(
                    polynomials=False
                )
    return [body]


def partial_fractions(kernel: IntegrandKernel) -> list[sp.Expr]:
    """The kernel as terms whose rational factor has one base in its denominator; one term if it has that already."""
    x = kernel.x
    rational = {base: n for base, n in kernel.powers.items() if n.is_Integer and degree_bound(base, x) is not None}
    if (
        degree_bound(kernel.exponent, x) not in (0, 1)
        or sum(bool(n < 0) for n in rational.values()) < 2
        or sum(map(abs, rational.values())) > HIGHEST_TERMWISE_DEGREE
    ):
        return [kernel.constant * kernel.function]
    # The algebra is exact and quick when every constant that is not a fraction is a symbol.
    fraction = sp.Mul(*(base**n for base, n in rational.items()))
    polynomials, options = sp.parallel_poly_from_expr(list(rational), expand=True)
    hidden = {generator: sp.Dummy() for generator in options.gens if not generator.is_Symbol}
    symbols = [hidden.get(generator, generator) for generator in options.gens]
    masked = sp.Mul(*(p.as_expr(*symbols) ** n for p, n in zip(polynomials, rational.values(), strict=True)))
    shown = {symbol: generator for generator, symbol in hidden.items()}
    rest = kernel.constant * kernel.function / fraction
    return [rest * term.xreplace(shown) for term in _apart(masked, x)]


@lru_cache(maxsize=256)
def _apart(fraction: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, ...]:
    return tuple(sp.Add.make_args(sp.apart(fraction, x)))
