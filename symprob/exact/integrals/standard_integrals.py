"""A table of standard integrals: kernels of the gamma, beta, normal and related densities over their support."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate
from operator import mul
from typing import Any, NamedTuple

import sympy as sp

from symprob.exact.constants import is_negative
from symprob.exact.degrees import degree_bound
from symprob.exact.factors import factored_fraction
from symprob.exact.integrals.kernel import IntegrandKernel, coefficients, coefficients_by_function, is_natural
from symprob.exact.integrals.span import Span
from symprob.exact.tidy import tidy
from symprob.thresholds.exact import LONGEST_BETA_RACE

_HALF = sp.S.Half
a, b, c, d, k, m, n, r = sp.symbols("a b c d k m n r", real=True, cls=sp.Dummy)
_GAMMA, _INCOMPLETE = sp.gamma, (sp.lowergamma, sp.uppergamma)

_X = sp.Dummy("x", real=True)
_GAMMA_KERNEL, _BETA_KERNEL = _X ** (a - 1) * sp.exp(-r * _X), _X ** (a - 1) * (1 - _X) ** (b - 1)
_BELL, _CENTRED_BELL = sp.exp(-r * (_X - m) ** 2), sp.exp(-r * _X**2)


class StandardForm(NamedTuple):
    """An integrand, and its integral over its support."""

    integrand: sp.Expr
    value: sp.Expr

    def in_variable(self, x: sp.Symbol) -> "StandardForm":
        return StandardForm(self.integrand.xreplace({_X: x}), self.value)


# Each is built when it is first used, since sympy takes long over some.
_FORMS: dict[str, Callable[[], StandardForm]] = {
    "gamma": lambda: StandardForm(_GAMMA_KERNEL, _GAMMA(a) / r**a),
    # k may be negative, and c is its modulus.
    "power_gamma": lambda: StandardForm(_X ** (a - 1) * sp.exp(-r * _X**k), _GAMMA(a / k) / (c * r ** (a / k))),
    "bessel": lambda: StandardForm(
        _X ** (a - 1) * sp.exp(-r * _X - c / _X), 2 * (c / r) ** (a / 2) * sp.besselk(a, 2 * sp.sqrt(r * c))
    ),
    "gamma_race": lambda: StandardForm(
        _GAMMA_KERNEL * sp.lowergamma(b, c * _X),
        _GAMMA(a) * _GAMMA(b) * sp.betainc_regularized(b, a, 0, c / (c + r)) / r**a,
    ),
    "gamma_tail": lambda: StandardForm(
        _GAMMA_KERNEL * sp.uppergamma(b, c * _X),
        _GAMMA(a) * _GAMMA(b) * sp.betainc_regularized(a, b, 0, r / (c + r)) / r**a,
    ),
    "beta": lambda: StandardForm(_BETA_KERNEL, _GAMMA(a) * _GAMMA(b) / _GAMMA(a + b)),
    # For whole c and n.
    "beta_race": lambda: StandardForm(
        _BETA_KERNEL * sp.betainc_regularized(c, n + 1 - c, 0, _X),
        sp.Sum(sp.binomial(n, k) * _GAMMA(a + k) * _GAMMA(b + n - k) / _GAMMA(a + b + n), (k, c, n)),
    ),
    "beta_prime": lambda: StandardForm(
        _X ** (a - 1) / (c + d * _X) ** n, _GAMMA(a) * _GAMMA(n - a) / (_GAMMA(n) * d**a * c ** (n - a))
    ),
    "normal": lambda: StandardForm(_BELL, sp.sqrt(sp.pi / r)),
    # For even n.
    "normal_moment": lambda: StandardForm(_X**n * _CENTRED_BELL, _GAMMA((n + 1) / 2) / r ** ((n + 1) / 2)),
    "normal_wave": lambda: StandardForm(
        _BELL * sp.cos(a * _X + b), sp.sqrt(sp.pi / r) * sp.exp(-(a**2) / (4 * r)) * sp.cos(a * m + b)
    ),
    "normal_erf": lambda: StandardForm(
        _BELL * sp.erf(a * _X + b), sp.sqrt(sp.pi / r) * sp.erf((a * m + b) * sp.sqrt(r) / sp.sqrt(r + a**2))
    ),
    "normal_pole": lambda: StandardForm(
        _CENTRED_BELL / (c + d * _X**2),
        sp.pi * sp.exp(r * c / d) * (1 - sp.erf(sp.sqrt(r * c / d))) / sp.sqrt(c * d),
    ),
    # On the half-line.
    "orthant": lambda: StandardForm(_CENTRED_BELL * sp.erf(a * _X), sp.atan(a / sp.sqrt(r)) / sp.sqrt(sp.pi * r)),
    "normal_erfs": lambda: StandardForm(
        _CENTRED_BELL * sp.erf(a * _X) * sp.erf(b * _X),
        2 * sp.asin(a * b / sp.sqrt((r + a**2) * (r + b**2))) / sp.sqrt(sp.pi * r),
    ),
    "cauchy_wave": lambda: StandardForm(
        sp.cos(a * _X + b) / (c + d * (_X - m) ** 2),
        sp.pi / sp.sqrt(c * d) * sp.exp(-abs(a) * sp.sqrt(c / d)) * sp.cos(a * m + b),
    ),
    "student": lambda: StandardForm(
        (c + d * (_X - m) ** 2) ** -n, sp.sqrt(sp.pi) * _GAMMA(n - _HALF) / (_GAMMA(n) * sp.sqrt(d) * c ** (n - _HALF))
    ),
    # For an even power of x.
    "student_moment": lambda: StandardForm(
        _X ** (2 * a - 1) / (c + d * _X**2) ** n, _GAMMA(a) * _GAMMA(n - a) / (_GAMMA(n) * d**a * c ** (n - a))
    ),
}


@cache
def standard_form(name: str) -> StandardForm:
    return _FORMS[name]()


@dataclass(frozen=True)
class StandardIntegral:
    """A constant times a standard kernel, whose integral is a `standard_form` if the `needs` are positive.

    A power of a base's logarithm comes of differentiating by the parameter in its exponent, and an even power of x
    beside e^(-r x²) of differentiating by r; `slopes` lists those.
    """

    name: str
    constant: sp.Expr
    parameters: dict[sp.Symbol, sp.Expr]
    needs: tuple[sp.Expr, ...]
    slopes: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)

    def __getitem__(self, name: str) -> sp.Expr:
        return next(value for symbol, value in self.parameters.items() if symbol.name == name)

    @cached_property
    def formula(self) -> sp.Expr:
        """The integral without the constant, in the parameters' placeholders."""
        slopes = [(symbol, times) for symbol, times in self.slopes.items() if times]
        value = standard_form(self.name).value
        return value.diff(*slopes) if slopes else value

    @property
    def value(self) -> sp.Expr:
        total = self.formula.xreplace(self.parameters)
        total = total.replace(sp.besselk, _bessel)
        if isinstance(self.formula, sp.Sum):
            # Each term comes from the one before, which is far quicker than its own factorials.
            term, (_, first, last) = total.args
            ratio = ((n - k) * (a + k) / ((k + 1) * (b + n - k - 1))).xreplace(self.parameters)
            ratios = (ratio.xreplace({k: sp.Integer(j)}) for j in range(first, last))
            total = sp.Add(*accumulate(ratios, mul, initial=term.xreplace({k: first})))
        return self.constant * (sp.expand(total) if total.is_number and total.has(sp.EulerGamma) else total)


def _bessel(order: sp.Expr, z: sp.Expr) -> sp.Expr:
    """The modified Bessel function, which is elementary at half-integer orders."""
    if not (whole := abs(order) - _HALF).is_Integer:
        return sp.besselk(order, z)
    terms = (sp.rf(whole - j + 1, 2 * j) / (sp.factorial(j) * (2 * z) ** j) for j in range(whole + 1))
    return sp.sqrt(sp.pi / (2 * z)) * sp.exp(-z) * sp.Add(*terms)


def match_standard_integral(kernel: IntegrandKernel, span: Span) -> StandardIntegral | None:
    """The entry of the table that the kernel matches, whether or not it converges."""
    logs = {base.args[0]: n for base, n in kernel.powers.items() if isinstance(base, sp.log) and is_natural(n)}
    powers = {base: n for base, n in kernel.powers.items() if not (isinstance(base, sp.log) and is_natural(n))}
    powers = dict.fromkeys(logs, sp.S.Zero) | powers
    if any(power.has(span.x) for power in powers.values()):
        return None
    match = {(0, 1): _unit_interval, (0, sp.oo): _half_line, (-sp.oo, sp.oo): _whole_line}.get(span.ends)
    return next(match(kernel, powers, logs, span), None) if match else None


Powers = dict[sp.Expr, sp.Expr]


def _unit_interval(kernel: IntegrandKernel, powers: Powers, logs: Powers, span: Span) -> Iterator[StandardIntegral]:
    """The beta integrals. Here and below, `logs` has the power of each base's logarithm."""
    x = span.x
    first, second = (powers.pop(base, sp.S.Zero) + 1 for base in (x, 1 - x))
    if kernel.exponent == 0 and not logs and list(powers.values()) == [1]:
        (share,) = powers
        if isinstance(share, sp.betainc_regularized) and share.args[2:] in ((0, x), (0, 1 - x)):
            p, q = share.args[:2]
            ends = (first, second) if share.args[3] == x else (second, first)
            if p.is_Integer and q.is_Integer and q <= LONGEST_BETA_RACE:
                yield StandardIntegral("beta_race", kernel.constant, {a: ends[0], b: ends[1], c: p, n: p + q - 1}, ends)
    elif kernel.exponent == 0 and not powers:
        slopes = {a: logs.get(x, 0), b: logs.get(1 - x, 0)}
        yield StandardIntegral("beta", kernel.constant, {a: first, b: second}, (first, second), slopes)


def _half_line(kernel: IntegrandKernel, powers: Powers, logs: Powers, span: Span) -> Iterator[StandardIntegral]:
    """The gamma, Bessel, beta prime and normal orthant integrals."""
    x = span.x
    shape, slopes = powers.pop(x, sp.S.Zero) + 1, {a: logs.get(x, 0)}
    terms = {
        function: tidy(-weight, span.ranges)
        for function, weight in coefficients_by_function(kernel.exponent, x).items()
    }
    constant = kernel.constant * sp.exp(-terms.pop(sp.S.One, 0))
    if not powers and len(terms) == 1:
        ((function, rate),) = terms.items()
        base, index = function.as_base_exp()
        if function == x:
            yield StandardIntegral("gamma", constant, {a: shape, r: rate}, (shape, rate), slopes)
        elif base == x and not index.has(x) and (side := span.side(index)):
            parameters = {a: shape, r: rate, k: index, c: side * index}
            yield StandardIntegral("power_gamma", constant, parameters, (side * shape, rate), slopes)
    elif not powers and not logs and terms.keys() == {x, 1 / x}:
        yield StandardIntegral("bessel", constant, {a: shape, r: terms[x], c: terms[1 / x]}, (terms[x], terms[1 / x]))
    elif len(powers) == 1:
        ((base, power),) = powers.items()
        if not terms and (line := coefficients(base, x, 1)):
            times = logs.get(base, 0)
            parameters = {a: shape, n: -power, c: line[0], d: line[1]}
            needs = (shape, -power - shape, *line)
            yield StandardIntegral("beta_prime", constant * (-1) ** times, parameters, needs, slopes | {n: times})
        elif terms.keys() == {x**2} and power == 1 and not logs and (slope := _scale_of_argument(base, sp.erf, x)):
            if is_natural(times := (shape - 1) / 2):
                parameters = {r: terms[x**2], a: slope}
                yield StandardIntegral("orthant", constant * (-1) ** times, parameters, (terms[x**2],), {r: times})
        elif terms.keys() == {x} and power == 1 and not logs and (slope := _scale_of_argument(base, _INCOMPLETE, x)):
            name = "gamma_race" if isinstance(base, sp.lowergamma) else "gamma_tail"
            parameters = {a: shape, r: terms[x], b: base.args[0], c: slope}
            yield StandardIntegral(name, constant, parameters, tuple(parameters.values()))


def _whole_line(kernel: IntegrandKernel, powers: Powers, logs: Powers, span: Span) -> Iterator[StandardIntegral]:
    """The Student, Cauchy and Gaussian integrals."""
    x = span.x
    if kernel.exponent == 0 and len(bases := powers.keys() - {x}) == 1 and x not in logs:
        (base,), moment = bases, powers.get(x, sp.S.Zero)
        if (square := completed_square(base, x)) and (moment == 0 or (moment.is_even and square[1] == 0)):
            (width, centre, least), times, half = square, logs.get(base, 0), (moment + 1) / 2
            parameters = {n: -powers[base], c: least, d: width, m: centre, a: half}
            needs, constant = (half, -powers[base] - half, least, width), kernel.constant * (-1) ** times
            yield StandardIntegral(
                "student" if moment == 0 else "student_moment", constant, parameters, needs, {n: times}
            )
    if kernel.exponent == 0 and not logs and sorted(powers.values(), key=str) == [-1, 1]:
        below, above = sorted(powers, key=powers.__getitem__)
        if (square := completed_square(below, x)) and (wave := _cosine_parameters(above, x)):
            width, centre, least = square
            yield StandardIntegral(
                "cauchy_wave", kernel.constant, {c: least, d: width, m: centre, **wave}, (least, width)
            )
    if not logs:
        yield from _gaussian_integrals(kernel, powers, x)


def _gaussian_integrals(kernel: IntegrandKernel, powers: Powers, x: sp.Symbol) -> Iterator[StandardIntegral]:
    """Those over the whole line whose exponent is quadratic."""
    if not (square := completed_square(kernel.exponent, x)):
        return
    rate, centre, constant = -square[0], square[1], kernel.constant * sp.exp(square[2])
    below = completed_square(next(iter(powers)), x) if list(powers.values()) == [-1] else None
    if below and below[1] == centre:
        yield StandardIntegral("normal_pole", constant, {r: rate, c: below[2], d: below[0]}, (rate, below[2], below[0]))
    if not all(map(_is_count, powers.values())):
        return
    if not powers:
        yield StandardIntegral("normal", constant, {r: rate, m: centre}, (rate,))
    elif powers.keys() == {x} and centre == 0 and powers[x].is_even:
        yield StandardIntegral("normal_moment", constant, {r: rate, n: powers[x]}, (rate, powers[x] + 1))
    elif sum(powers.values()) == 1:
        (base,) = powers
        if wave := _cosine_parameters(base, x):
            yield StandardIntegral("normal_wave", constant, {r: rate, m: centre, **wave}, (rate,))
        elif isinstance(base, sp.erf) and (line := coefficients(base.args[0], x, 1)):
            yield StandardIntegral("normal_erf", constant, {r: rate, m: centre, a: line[1], b: line[0]}, (rate,))
    elif sum(powers.values()) == 2 and centre == 0:
        first, second = (_scale_of_argument(base, sp.erf, x) for base, times in powers.items() for _ in range(times))
        if first and second:
            yield StandardIntegral("normal_erfs", constant, {r: rate, a: first, b: second}, (rate,))


def _cosine_parameters(function: sp.Expr, x: sp.Symbol) -> Powers | None:
    """The a and b of a function that is cos(a x + b)."""
    line = coefficients(function.args[0], x, 1) if isinstance(function, sp.cos | sp.sin) else None
    phase = sp.pi / 2 if isinstance(function, sp.sin) else 0
    return {a: line[1], b: line[0] - phase} if line else None


def _is_count(power: sp.Expr) -> bool:
    return bool(power.is_integer and not is_negative(power))


def _scale_of_argument(function: sp.Expr, kind: Any, x: sp.Symbol) -> sp.Expr | None:
    """The c of a function of this kind at c x."""
    plain = isinstance(function, kind) and not any(part.has(x) for part in function.args[:-1])
    line = coefficients(function.args[-1], x, 1) if plain else None
    return line[1] if line and line[0] == 0 else None


def completed_square(quadratic: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """The constants of `width * (x - centre)**2 + rest`, if the expression is a quadratic."""
    found = coefficients(quadratic, x, 2) if (degree_bound(quadratic, x) or 0) >= 2 else None
    if not found or (width := _in_lowest_terms(found[2])) == 0:
        return None
    return width, _in_lowest_terms(-found[1] / (2 * width)), _in_lowest_terms(found[0] - found[1] ** 2 / (4 * width))


def _in_lowest_terms(constant: sp.Expr) -> sp.Expr:
    return factored_fraction(constant) if constant.has(sp.Add) else constant
