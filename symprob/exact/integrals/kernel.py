"""An integrand in normal form, its kernel: a constant, powers of simple functions, and one exponential."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction, factorisation
from symprob.exact.integrals.span import Span
from symprob.exact.integrals.special_expansions import in_basic_functions
from symprob.exact.special_functions import beta_function
from symprob.exact.tidy import printed_size
from symprob.thresholds.exact import HIGHEST_FACTORED_DEGREE, HUGE_INTEGRAND, LARGE_POWER


def is_natural(n: sp.Expr) -> bool:
    return bool(n.is_Integer and n >= 0)


def coefficients_by_function(expression: sp.Expr, x: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
    """A sum multiplied out, as the constant that goes with each function of x; sums free of x are left whole."""
    if not expression.has(x):
        return {sp.S.One: expression} if expression != 0 else {}
    if expression.is_Add:
        pairs = [pair for term in expression.args for pair in coefficients_by_function(term, x).items()]
    elif expression.is_Mul:
        pairs = [(sp.S.One, sp.S.One)]
        for factor in expression.args:
            pairs = [(f * g, a * b) for g, b in coefficients_by_function(factor, x).items() for f, a in pairs]
    elif expression.is_Pow and expression.base.is_Add and is_natural(expression.exp):
        terms, pairs = coefficients_by_function(expression.base, x), []
        for powers, count in sp.multinomial_coefficients(len(terms), int(expression.exp)).items():
            pairs.append((sp.Mul(*map(pow, terms, powers)), sp.Mul(count, *map(pow, terms.values(), powers))))
    else:
        return {expression: sp.S.One}
    found: dict[sp.Expr, list[sp.Expr]] = {}
    for function, weight in pairs:
        constant, function = function.as_independent(x, as_Add=False)
        found.setdefault(function, []).append(constant * weight)
    return {function: total for function, weights in found.items() if (total := sp.Add(*weights)) != 0}


def coefficients(expression: sp.Expr, x: sp.Symbol, most: int) -> list[sp.Expr] | None:
    """The coefficients of 1, x, ..., x^most, if the expression is a polynomial of no higher degree."""
    if degree_bound(expression, x) is None:
        return None
    terms = coefficients_by_function(expression, x)
    found = [terms.pop(x**k, sp.S.Zero) for k in range(most + 1)]
    return None if any(sp.expand(weight) != 0 for weight in terms.values()) else found


@dataclass(frozen=True)
class IntegrandKernel:
    """constant × ∏ base^power × exp(exponent). A polynomial base is irreducible, and positive if it has one sign."""

    x: sp.Symbol
    constant: sp.Expr
    powers: dict[sp.Expr, sp.Expr]
    exponent: sp.Expr

    @cached_property
    def function(self) -> sp.Expr:
        """Everything but the constant."""
        return sp.Mul(*(base**power for base, power in self.powers.items()), sp.exp(self.exponent))

    @cached_property
    def polynomial_powers(self) -> dict[sp.Expr, sp.Expr]:
        return {b: p for b, p in self.powers.items() if is_natural(p) and degree_bound(b, self.x) is not None}

    @cached_property
    def other_powers(self) -> dict[sp.Expr, sp.Expr]:
        return {base: power for base, power in self.powers.items() if base not in self.polynomial_powers}

    @cached_property
    def polynomial(self) -> sp.Expr:
        return sp.Mul(*(base**power for base, power in self.polynomial_powers.items()))

    @cached_property
    def is_huge(self) -> bool:
        """Whether it is too long to search for a method, or has a power of a sum too high to multiply out."""
        return printed_size(self.function) > HUGE_INTEGRAND or sum(self._powers_of_sums.values()) > HUGE_INTEGRAND

    @property
    def _powers_of_sums(self) -> dict[sp.Expr, sp.Expr]:
        return {base: power for base, power in self.powers.items() if base.is_Add and is_natural(power)}

    def terms(self, *, polynomials: bool = True) -> list[sp.Expr]:
        """The kernel with its sums multiplied out, except high powers of linear ones."""
        factors = []
        for base, power in self._powers_of_sums.items():
            too_high = power > LARGE_POWER and (self.is_huge or degree_bound(base, self.x) == 1)
            if not too_high and (polynomials or base not in self.polynomial_powers):
                factors.append(base**power)
        sums = sp.Mul(*factors)
        rest = self.constant * self.function / sums
        return [rest * weight * function for function, weight in coefficients_by_function(sums, self.x).items()]


@lru_cache(maxsize=2048)
def kernel_of(body: sp.Expr, span: Span) -> IntegrandKernel:
    """The integrand in normal form on the span."""
    x = span.x
    constants, exponents, powers = [], [], dict[sp.Expr, sp.Expr]()
    for base, power in _factors(body, sp.S.One, span):
        if base.has(x):
            powers[base] = powers.get(base, sp.S.Zero) + power
        elif power.has(x):
            exponents.append(take_apart(power, span) * sp.log(base))
        else:
            # A derivative may bring in sympy's beta function, which does not cancel against gamma functions.
            constants.append(base.replace(sp.beta, beta_function) ** power)
    exponent = sp.Add(*exponents)
    terms = coefficients_by_function(exponent, x) if exponent.has(sp.log) else {}
    for logarithm in [function for function in terms if isinstance(function, sp.log)]:
        powers[logarithm.args[0]] = powers.get(logarithm.args[0], sp.S.Zero) + terms.pop(logarithm)
        exponent = sp.Add(*(function * weight for function, weight in terms.items()))
    if (
        degree_bound(exponent, x) is None
        and exponent.is_rational_function(x)
        and degree_bound(factored_fraction(exponent), x) is not None
    ):
        exponent = factored_fraction(exponent)
    if len(exponents) > 1 and (flat := coefficients(exponent, x, 0)):
        exponent = flat[0]
    if not exponent.has(x):
        constants, exponent = [*constants, sp.exp(exponent)], sp.S.Zero
    powers = {base: total for base, power in powers.items() if (total := sp.expand_mul(power)) != 0}
    return IntegrandKernel(x, sp.Mul(*constants), dict(sorted(powers.items(), key=lambda p: p[0].sort_key())), exponent)


def _factors(base: sp.Expr, power: sp.Expr, span: Span) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """`base ** power` as powers of simpler bases. Under a fractional power, only positive ones are taken apart."""
    x = span.x
    if not base.has(x):
        yield base, power
        return
    if base.is_Add and power.is_Integer and base.has(sp.exp) and printed_size(base) < HUGE_INTEGRAND:
        terms = [function * weight for function, weight in coefficients_by_function(base, x).items()]
        base = terms[0] if len(terms) == 1 else base
    if isinstance(base, sp.exp | sp.Pow):
        inner, times = base.as_base_exp() if base.is_Pow else (sp.E, base.exp)
        if power.is_integer or not times.is_Integer or span.side(inner) == 1:
            yield from _factors(inner, times * power, span)
            return
    elif not base.is_Mul and (plain := take_apart(base, span)) != base:
        split = _factors if plain.is_Mul or plain.is_Pow else _positive_factors
        yield from split(plain, power, span)
        return
    if base.is_Mul and power.is_Integer:
        for factor in base.args:
            yield from _factors(factor, power, span)
    else:
        yield from _positive_factors(base, power, span)


def _positive_factors(base: sp.Expr, power: sp.Expr, span: Span) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """`base ** power` as powers of its irreducible factors, each with the sign that makes it positive on the span."""
    x, constant = span.x, sp.S.One
    found: list[tuple[sp.Expr, sp.Expr]] = []
    for factor, times in irreducible_factors(base, x):
        if not factor.has(x):
            constant *= factor**times
            continue
        side = span.side(factor) if not power.is_Integer or degree_bound(factor, x) is not None else None
        if not side and not power.is_integer:
            yield base, power
            return
        constant *= sp.Integer(side or 1) ** times
        if factor in (base, x) or factor.is_Add or side == -1:
            found.append(((side or 1) * factor, times * power))
        else:
            found += _factors(factor, times * power, span)
    yield from (*found, (constant, power))


@lru_cache(maxsize=4096)
def irreducible_factors(base: sp.Expr, x: sp.Symbol) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
    """The factors of a product or of a rational function, with their multiplicities."""
    if base.is_Add and base.is_rational_function(x) and (degree_bound(base, x) or 0) <= HIGHEST_FACTORED_DEGREE:
        with suppress(Unsolved):
            constant, factors = factorisation(base)
            return ((constant, sp.S.One), *((factor.expression, sp.Integer(factor.power)) for factor in factors))
    return tuple(
        (part.base, part.exp) if part.is_Pow and part.exp.is_Integer else (part, sp.S.One)
        for part in sp.Mul.make_args(base)
    )


def take_apart(expression: sp.Expr, span: Span) -> sp.Expr:
    """The expression in basic functions, with powers and logarithms of products taken apart."""
    x = span.x
    if expression.is_Atom or not expression.has(x) or isinstance(expression, sp.Integral | sp.Sum):
        return expression
    if (plain := in_basic_functions(expression)) is not None:
        return take_apart(plain, span)
    if isinstance(expression, sp.exp) and expression.exp.has(sp.log):
        kernel = kernel_of(expression, span)
        return kernel.constant * kernel.function
    if isinstance(expression, sp.log):
        return sp.Add(*_logarithms(expression.args[0], span))
    if expression.is_Pow and not expression.exp.is_Integer and not (expression.base.is_Add or expression.base == x):
        return sp.Mul(*(base**power for base, power in _factors(expression, sp.S.One, span)))
    parts = tuple(take_apart(part, span) for part in expression.args)
    if isinstance(expression, sp.Abs):
        return span.modulus(*parts)
    return expression if parts == expression.args else expression.func(*parts)


def _logarithms(argument: sp.Expr, span: Span) -> Iterator[sp.Expr]:
    kernel = kernel_of(argument, span)
    if not all(span.side(base) == 1 for base in kernel.powers):
        yield sp.log(argument)
        return
    yield from (sp.log(kernel.constant), kernel.exponent)
    yield from (power * sp.log(base) for base, power in kernel.powers.items())
