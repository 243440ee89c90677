"""Error and incomplete gamma functions in a series, as their limits less tails that have elementary bounds."""

from contextlib import suppress
from typing import NamedTuple

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.cases import Undecided
from symprob.exact.integrals.asymptotics import limit_at_end
from symprob.exact.integrals.span import Span

DISTRIBUTION_FUNCTIONS = (sp.erf, sp.erfc, sp.lowergamma, sp.uppergamma)


class TailBound(NamedTuple):
    """A bound on a tail function, which holds wherever `margin` is positive."""

    size: sp.Expr
    margin: sp.Expr


def with_tails(body: sp.Expr, k: sp.Symbol, within: Assumptions) -> sp.Expr:
    """The body with each error function and incomplete gamma function as its limit less a tail that vanishes."""
    tails = {}
    for function in body.atoms(sp.erf, sp.erfc, sp.lowergamma):
        side, u = _infinite_direction(function, k, within), function.args[-1]
        if isinstance(function, sp.lowergamma) and side == 1:
            tails[function] = sp.gamma(function.args[0]) - sp.uppergamma(*function.args)
        elif not isinstance(function, sp.lowergamma) and side:
            # sympy would turn erfc(b - a k) back into 2 - erfc(a k - b).
            erf = side * (1 - sp.erfc(side * u, evaluate=False))
            tails[function] = erf if isinstance(function, sp.erf) else 1 - erf
    return body.xreplace(tails)


def tail_bound(function: sp.Expr, k: sp.Symbol, within: Assumptions) -> TailBound | None:
    """An elementary bound on erfc(u) or Γ(s, u), where u grows without bound."""
    if not isinstance(function, sp.erfc | sp.uppergamma) or _infinite_direction(function, k, within) != 1:
        return None
    if isinstance(function, sp.erfc):
        (u,) = function.args
        return TailBound(sp.exp(sp.expand(-(u**2))), u)
    s, u = function.args
    return TailBound(2 * u ** (s - 1) * sp.exp(-u), u - 2 * abs(s))


def _infinite_direction(function: sp.Expr, k: sp.Symbol, within: Assumptions) -> int:
    """1 or -1 if the last argument tends to that infinity with k, and no other has k; else 0."""
    *parameters, u = function.args
    if u.has(k) and not any(parameter.has(k) for parameter in parameters):
        t = sp.Dummy(positive=True)
        with suppress(Unsolved, Undecided):
            end = limit_at_end(u.xreplace({k: t}), Span(t, sp.S.One, sp.oo, within.without(k)), upper=True)
            return {sp.oo: 1, -sp.oo: -1}.get(end, 0)
    return 0
