"""A sum as a textbook shows it: the series, the standard series that it is a case of, and the result."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Operator, abridged, listed, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.extended import finite
from symprob.exact.ranges import Ranges
from symprob.exact.series import Summation, summation
from symprob.exact.series.products import neat
from symprob.exact.series.terms import Part

_J, _U, _A, _B, _M = sp.symbols("j u a b m")
_RULES = {
    "constant": "series.constant",
    "terms": "series.terms",
    "polynomial": "series.polynomial",
    "geometric": "series.geometric",
    "finite_geometric": "series.geometric",
    "differentiated": "series.differentiated",
    "finite_differentiated": "series.differentiated",
    "telescoping": "series.telescoping",
    "harmonic": "series.harmonic",
    "zeta": "series.zeta",
    "logarithmic": "series.logarithmic",
    "exponential": "series.exponential",
    "incomplete": "series.incomplete",
    "multisection": "series.multisection",
    "binomial": "series.binomial",
    "negative_binomial": "series.negative_binomial",
    "vandermonde": "series.vandermonde",
    "gauss": "series.gauss",
    "half": "series.half",
    "bessel": "series.bessel",
    "hypergeometric": "series.hypergeometric",
    "gosper": "series.gosper",
    "cotangent": "series.cotangent",
    "stated": "series.stated",
}


def written_sum(body: Any, k: Any, low: Any, high: Any) -> Formula:
    return Operator("sum", show(body), show(k), show(low), show(high))


def _identity(method: str) -> Formula | None:
    """The standard series of that name."""
    power = show(_U) ** _J
    body, low, high, value = {
        "geometric": (power, 0, sp.oo, quotient(1, show(1) - _U)),
        "finite_geometric": (power, 0, _M - 1, quotient(show(1) - _U**_M, show(1) - _U)),
        "logarithmic": (power / _J, 1, sp.oo, -sp.log(1 - _U)),
        "exponential": (power / sp.factorial(_J), 0, sp.oo, sp.exp(_U)),
        "binomial": (show(sp.binomial(_M, _J)) * power, 0, _M, (1 + _U) ** _M),
        "negative_binomial": (show(sp.binomial(_J + _A - 1, _J)) * power, 0, sp.oo, (show(1) - _U) ** -_A),
        "vandermonde": (show(sp.binomial(_A, _J)) * sp.binomial(_B, _M - _J), 0, _M, sp.binomial(_A + _B, _M)),
    }.get(method.replace("differentiated", "geometric"), (None,) * 4)
    return None if body is None else relation(written_sum(body, _J, low, high), "=", value)


def _middle(found: Summation, parts: list[Part]) -> list[Formula]:
    """The sum in the form that the method first gives it."""
    if len(parts) == 1 and found.method == "geometric" and found.low.is_finite:
        return [quotient(found.body.xreplace({found.k: found.low}), show(1) - parts[0].argument)]
    addends = [addend for part in parts for addend in part.addends]
    return [total(abridged(addends))] if len(addends) > 1 else []


def explained(head: Any, found: Summation, value: sp.Expr) -> Iterator[Step]:
    """The steps that sum a series. With no head, the line starts at the series."""
    series = [*([] if head is None else [head]), written_sum(found.body, found.k, found.low, found.high)]
    parts = [part for part in found.parts if part.method != "divergent"]
    if found.parts and not parts:
        rule = "series.not_absolute" if value is sp.nan else "series.divergent"
        yield step(rule, chain(*series, value), size=found.parts[0].argument)
        return
    method = parts[0].method if parts else "constant"
    arguments = dict.fromkeys(part.argument for part in parts if part.method == method and part.argument is not None)
    words: dict[str, Any] = {"identity": _identity(method), "argument": listed(arguments) if arguments else None}
    middle = _middle(found, parts) if finite(value) and not value.has(sp.Piecewise) else []
    yield step(_RULES[method], chain(*series, *middle, value), **{name: word for name, word in words.items() if word})
    if not finite(value):
        yield from (step("series.elsewhere_divergent", size=p.argument) for p in found.parts if p.method == "divergent")


def summed(head: Any, body: sp.Expr, k: sp.Symbol, low: Any, high: Any, ranges: Ranges) -> Derived[sp.Expr]:
    """The sum from `low` to `high`, with its step."""
    found = summation(body, k, low, high, ranges)
    value = neat(found.value, ranges.without(k))
    return Derived(value, lambda: explained(head, found, value))
