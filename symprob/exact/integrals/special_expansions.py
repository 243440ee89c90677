"""The asymptotic and power series of special functions, at infinity and at their singular points."""

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import is_infinite, signum
from symprob.exact.integrals.span import Span
from symprob.exact.special_functions import beta_function

BOUNDED = sp.Dummy("bounded", real=True)
"""Stands for any function that stays bounded."""

SMOOTH = (
    *(sp.sin, sp.cos, sp.atan, sp.asin, sp.erf, sp.erfi, sp.Ei, sp.expint, sp.besselk, sp.besseli, sp.polylog),
    *(sp.gamma, sp.loggamma, sp.polygamma, sp.lowergamma, sp.uppergamma, sp.betainc_regularized),
)
"""The functions that have a Taylor series in their last argument wherever `expansion_near` gives nothing."""


def in_basic_functions(node: sp.Expr) -> sp.Expr | None:
    """The function through more basic ones, such as tan through sin and cos; None if it is basic itself."""
    if isinstance(node, sp.tan | sp.cot):
        return (sp.sin(node.args[0]) / sp.cos(node.args[0])) ** (1 if isinstance(node, sp.tan) else -1)
    if isinstance(node, sp.sinh | sp.cosh | sp.tanh):
        return node.rewrite(sp.exp, deep=False)
    if isinstance(node, sp.asinh | sp.acosh | sp.atanh):
        return node.rewrite(sp.log, deep=False)
    if isinstance(node, sp.acos):
        return sp.pi / 2 - sp.asin(node.args[0])
    if isinstance(node, sp.erfc):
        return 1 - sp.erf(node.args[0])
    if isinstance(node, sp.factorial | sp.binomial | sp.beta):
        return node.rewrite(sp.gamma, deep=False)
    return None


def expansion_near(node: sp.Expr, point: sp.Expr, span: Span, depth: int) -> sp.Expr | None:
    """The function to about `depth` terms as its last argument tends to the point; None where it is smooth."""
    if is_infinite(point):
        return _at_infinity(node, int(signum(point)), depth)
    *parameters, u = node.args
    if isinstance(node, sp.asin):
        side = next((side for side in (1, -1) if span.vanishes(point - side)), None)
        return side and side * (sp.pi / 2 - 2 * sp.asin(sp.sqrt((1 - side * u) / 2)))
    if isinstance(node, sp.polylog | sp.betainc_regularized) and span.vanishes(point - 1):
        if isinstance(node, sp.polylog):
            return sp.zeta(parameters[0]) + BOUNDED * sp.sqrt(1 - u)
        a, b, start = parameters
        return 1 - (node.func(a, b, 0, start) if start != 0 else 0) - node.func(b, a, 0, 1 - u)
    if isinstance(node, sp.polylog):
        return u + BOUNDED * u**2 if span.vanishes(point) else None
    if isinstance(node, sp.sin | sp.cos | sp.atan | sp.erf | sp.erfi) or not span.vanishes(point):
        return None
    return _at_zero(node, span, depth)


def _power_series(terms: list[sp.Expr], u: sp.Expr) -> sp.Expr:
    """A power series with these first coefficients."""
    return sp.Add(*(term * u**k for k, term in enumerate([*terms, BOUNDED])))


def _at_infinity(node: sp.Expr, side: int, depth: int) -> sp.Expr | None:
    """The asymptotic series as the last argument tends to infinity on this side."""
    *parameters, u = node.args
    places = range(depth)
    if isinstance(node, sp.sin | sp.cos):
        return BOUNDED
    if isinstance(node, sp.atan):
        return side * sp.pi / 2 - sp.atan(1 / u)
    if isinstance(node, sp.erf):
        series = _power_series([sp.ff(-sp.S.Half, k) for k in places], u**-2)
        return side - sp.exp(-(u**2)) / (u * sp.sqrt(sp.pi)) * series
    if isinstance(node, sp.Ei):
        return sp.exp(u) / u * _power_series([sp.factorial(k) for k in places], 1 / u)
    if side < 0:
        dilogarithm = isinstance(node, sp.polylog) and parameters[0] == 2
        return -(sp.pi**2) / 6 - sp.log(-u) ** 2 / 2 - sp.polylog(2, 1 / u) if dilogarithm else None
    if isinstance(node, sp.expint):
        return sp.exp(-u) / u * _power_series([sp.ff(-parameters[0], k) for k in places], 1 / u)
    if isinstance(node, sp.uppergamma | sp.lowergamma):
        (s,) = parameters
        tail = u ** (s - 1) * sp.exp(-u) * _power_series([sp.ff(s - 1, k) for k in places], 1 / u)
        return tail if isinstance(node, sp.uppergamma) else sp.gamma(s) - tail
    if isinstance(node, sp.besselk | sp.besseli):
        size = sp.pi * sp.exp(-u) if isinstance(node, sp.besselk) else sp.exp(u)
        return size / sp.sqrt(2 * sp.pi * u) * (1 + BOUNDED / u)
    stirling = (u - sp.S.Half) * sp.log(u) - u + sp.log(2 * sp.pi) / 2 + BOUNDED / u
    if isinstance(node, sp.gamma):
        return sp.exp(stirling)
    return stirling if isinstance(node, sp.loggamma) else None


def _at_zero(node: sp.Expr, span: Span, depth: int) -> sp.Expr:
    *parameters, u = node.args
    places = range(depth)
    if isinstance(node, sp.gamma):
        return sp.gamma(u + 1, evaluate=False) / u
    if isinstance(node, sp.loggamma):
        return sp.loggamma(u + 1) - sp.log(u)
    if isinstance(node, sp.polygamma):
        (n,) = parameters
        return sp.polygamma(n, u + 1) - (-1) ** n * sp.factorial(n) / u ** (n + 1)
    if isinstance(node, sp.Ei):
        series = _power_series([1 / ((k + 1) * sp.factorial(k + 1)) for k in places], u)
        return sp.EulerGamma + sp.log(abs(u)) + u * series
    if isinstance(node, sp.betainc_regularized) and parameters[2] == 0:
        a, b, _ = parameters
        series = _power_series([sp.ff(b - 1, k) / (sp.factorial(k) * (a + k)) for k in places], -u)
        return u**a * series / beta_function(a, b)
    if isinstance(node, sp.lowergamma | sp.uppergamma) and span.is_positive(s := parameters[0]):
        head = u**s * _power_series([1 / (sp.factorial(k) * (s + k)) for k in places], -u)
        return head if isinstance(node, sp.lowergamma) else sp.gamma(s) - head
    if isinstance(node, sp.besselk) and parameters[0] == 0:
        return BOUNDED - sp.log(u)
    if isinstance(node, sp.besseli):
        return (u / 2) ** parameters[0] / sp.gamma(parameters[0] + 1) * (1 + BOUNDED * u**2)
    raise Unsolved("integrals.behaviour", function=node)
