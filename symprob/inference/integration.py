"""An integral as a textbook shows it."""

from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Operator, show
from symprob.derivation.steps import Derived
from symprob.exact.integrals import Integration, integral
from symprob.exact.ranges import Ranges
from symprob.exact.tidy import tidy


def links(found: Integration) -> list[Formula]:
    return [Operator("integral", show(found.body), show(found.x), show(found.low), show(found.high))]


def integrated(head: Any, body: sp.Expr, x: sp.Symbol, low: Any, high: Any, ranges: Ranges) -> Derived[sp.Expr]:
    return Derived(tidy(integral(body, x, low, high, ranges).value, ranges))
