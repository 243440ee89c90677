"""A sum as a textbook shows it: the series, the standard series that it is a case of, and the result."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Operator, abridged, listed, quotient, relation, show, total
from symprob.derivation.links import Link
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.series import Summation, summation
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.exact.series.general_term import SeriesKind, SummedTerm

_J, _U, _A, _B, _M = sp.symbols("j u a b m")


def written_sum(body: Any, k: Any, low: Any, high: Any) -> Formula:
    return Operator("sum", show(body), show(k), show(low), show(high))


def _standard_series(kind: SeriesKind, endless: bool) -> Formula | None:
    """The identity that a sentence names, such as the sum of a geometric series."""
    power = show(_U) ** _J
    last, top = (sp.oo, 1) if endless else (_M - 1, show(1) - _U**_M)
    geometric = power, 0, last, quotient(top, show(1) - _U)
    identities = {
        SeriesKind.GEOMETRIC: geometric,
        SeriesKind.DIFFERENTIATED: geometric,
        SeriesKind.LOGARITHMIC: (power / _J, 1, sp.oo, -sp.log(1 - _U)),
        SeriesKind.EXPONENTIAL: (power / sp.factorial(_J), 0, sp.oo, sp.exp(_U)),
        SeriesKind.BINOMIAL: (show(sp.binomial(_M, _J)) * power, 0, _M, (1 + _U) ** _M),
        SeriesKind.NEGATIVE_BINOMIAL: (show(sp.binomial(_J + _A - 1, _J)) * power, 0, sp.oo, (show(1) - _U) ** -_A),
        SeriesKind.VANDERMONDE: (show(sp.binomial(_A, _J)) * sp.binomial(_B, _M - _J), 0, _M, sp.binomial(_A + _B, _M)),
    }
    if kind not in identities:
        return None
    body, low, high, value = identities[kind]
    return relation(written_sum(body, _J, low, high), "=", value)


def _intermediate_forms(found: Summation, parts: list[SummedTerm]) -> list[Formula]:
    """The sum in the form that the method first gives it."""
    if len(parts) == 1 and parts[0].kind is SeriesKind.GEOMETRIC and not is_infinite(found.low) and found.high is sp.oo:
        return [quotient(found.body.xreplace({found.k: found.low}), show(1) - parts[0].argument)]
    addends = [addend for part in parts for addend in part.addends]
    return [total(abridged(addends))] if len(addends) > 1 else []


def series_links(found: Summation) -> list[Link]:
    """The forms that lead from the series to its value, of which the first names the standard series."""
    divergent, parts = sp.sift(found.parts, lambda part: part.rule == "series.divergent", binary=True)
    if divergent and not parts:
        rule = "series.not_absolute" if found.value is sp.nan else "series.divergent"
        return [Link(show(found.value), rule, {"size": show(divergent[0].argument)})]
    rule = parts[0].rule if parts else "series.constant"
    arguments = dict.fromkeys(part.argument for part in parts if part.rule == rule and part.argument is not None)
    identity = _standard_series(rule, is_infinite(found.low) or is_infinite(found.high))
    words = {"identity": identity, "argument": listed(arguments) if arguments else None}
    is_plain = is_finite_throughout(found.value) and not found.value.has(sp.Piecewise)
    first, *rest = (_intermediate_forms(found, parts) if is_plain else []) or [show(found.value)]
    return [Link(first, rule, {name: word for name, word in words.items() if word}), *map(Link, rest)]


def _series_steps(head: Any, found: Summation, value: sp.Expr) -> Iterator[Step]:
    series = [*([] if head is None else [head]), written_sum(found.body, found.k, found.low, found.high)]
    links = series_links(found)
    middle = [link.form for link in links if link.form != show(found.value)]
    yield step(str(links[0].rule), chain(*series, *middle, value), **links[0].words)
    divergent = [part for part in found.parts if part.rule == "series.divergent"]
    if len(divergent) < len(found.parts) and not is_finite_throughout(value):
        yield from (step("series.elsewhere_divergent", size=part.argument) for part in divergent)


def sum_with_steps(
    head: Any, body: sp.Expr, k: sp.Symbol, low: Any, high: Any, ranges: Assumptions
) -> Derived[sp.Expr]:
    """The sum over an integer k from `low` to `high`, with its steps. With no head, their line starts at the series."""
    found = summation(body, k, low, high, ranges)
    value = tidy_with_factorials(found.value, ranges.without(k))
    return Derived(value, lambda: _series_steps(head, found, value))
