"""Sums over an interval of the integers, in closed form where there is one. Nothing is truncated."""

from dataclasses import dataclass, replace
from functools import lru_cache

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.balls import ball
from symprob.exact.constants import is_negative
from symprob.exact.derivative import linear_slope
from symprob.exact.infinities import by_pieces, extended_product, extended_sum, is_finite_throughout
from symprob.exact.logic import compare, negation, substituted
from symprob.exact.series.convergence import Growth, growth_of
from symprob.exact.series.factorials import gamma_arguments
from symprob.exact.series.general_term import GeneralTerm, SeriesKind, SummedTerm, terms_of
from symprob.exact.series.standard_series import stated_sum, sum_of, summed_term_by_term, telescope_or_state
from symprob.exact.series.vanishing_tails import DISTRIBUTION_FUNCTIONS, with_tails
from symprob.thresholds.exact import FEW_SERIES_TERMS

_GEOMETRIC_KINDS = (SeriesKind.GEOMETRIC, SeriesKind.DIFFERENTIATED, SeriesKind.DIVERGENT)


@dataclass(frozen=True)
class Summation:
    """The sum of `body` over k from `low` to `high`, and the parts that it was found in.

    The value is `nan` where the sum depends on the order of its terms.
    """

    value: sp.Expr
    body: sp.Expr
    k: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    ranges: Assumptions
    parts: tuple[SummedTerm, ...] = ()


@lru_cache(maxsize=2048)
def summation(body: sp.Expr, k: sp.Symbol, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> Summation:
    """The sum over the integers from `low` to `high`, which is at least `low - 1`.

    >>> k = sp.Symbol("k", integer=True)
    >>> summation(k / 2**k, k, sp.S(1), sp.oo, Assumptions()).value
    2
    """
    low, high, ranges = sp.S(low), sp.S(high), ranges.without(k)
    if low is -sp.oo:
        pivot = sp.S.NegativeOne if high is sp.oo else high
        halves = [summation(body.xreplace({k: -k}), k, -pivot, sp.oo, ranges)]
        halves += [summation(body, k, sp.S.Zero, high, ranges)] if high is sp.oo else []
        value = by_pieces(lambda values, _: extended_sum(values), [half.value for half in halves], ranges)
        parts = tuple(part for half in halves for part in half.parts)
        if all(len(half.parts) == 1 for half in halves) and _is_split_in_vain(value, parts):
            value = stated_sum(body, k, low, high)
            parts = (SummedTerm(SeriesKind.STATED, (value,)),)
        return Summation(value, body, k, low, high, ranges, parts)
    within, count = ranges.assuming(compare(k, ">=", low), compare(k, "<=", high)), high - low + 1
    if not (count.is_Integer and count <= FEW_SERIES_TERMS) and are_terms_real(body, k, within):
        vanishing = with_tails(body, k, within) if high is sp.oo else body
        terms = terms_of(vanishing, k, within)
        value, parts = _by_terms(terms, low, high, ranges, within)
        if high is sp.oo and body.has(*DISTRIBUTION_FUNCTIONS) and _is_split_in_vain(value, parts):
            parts = (telescope_or_state(body, terms, low),)
            value = sp.Add(*parts[0].addends)
        found = Summation(value, body, k, low, high, ranges, parts)
        return replace(found, value=_with_special_values(found, ranges))
    # Of a long sum that may not be defined, only a first term with no value tells anything.
    part = summed_term_by_term(body, k, low, count if count.is_Integer else sp.S.One)
    if (value := sp.Add(*part.addends)).has(sp.zoo, sp.nan, sp.I):
        value = sp.nan
    elif not count.is_Integer:
        raise Unsolved("series.poles", body=body)
    return Summation(value, body, k, low, high, ranges, (part,))


def _is_split_in_vain(value: sp.Expr, parts: tuple[SummedTerm, ...]) -> bool:
    """Whether the series always converges, and was split into several of which none has a closed form."""
    converges = is_finite_throughout(value) and not value.has(sp.Piecewise)
    return converges and len(parts) > 1 and all(part.kind is SeriesKind.STATED for part in parts)


def are_terms_real(body: sp.Expr, k: sp.Symbol, within: Assumptions) -> bool:
    """Whether every term is proved to be a real number."""
    body = body.xreplace({inner: sp.Dummy(real=True) for inner in body.atoms(sp.Sum)})
    for power in body.atoms(sp.Pow):
        if power.base.has(k) and not gamma_arguments(power.base):
            signs = within.signs(power.base)
            if (0 in signs and -1 in within.signs(power.exp)) or (-1 in signs and not power.exp.is_integer):
                return False
    return all(within.sign(log.args[0]) == 1 for log in body.atoms(sp.log) if log.has(k))


def _by_terms(
    terms: list[GeneralTerm], low: sp.Expr, high: sp.Expr, ranges: Assumptions, within: Assumptions
) -> tuple[sp.Expr, tuple[SummedTerm, ...]]:
    """The sum of the terms' series, each in closed form where it converges and infinite elsewhere."""
    values, parts, growths = [], [], []
    for term in terms:
        start, end = _nonzero_range(term, low, high, ranges)
        growth = growth_of(term, within) if end is sp.oo else Growth(order=sp.S.NegativeOne)
        converges = growth.converges(ranges) if growth else sp.false
        if converges is not sp.true and (growth is None or growth.lead is None):
            numeric = term.expression.free_symbols <= {term.k}
            if not (numeric and ball(sp.Sum(term.expression, (term.k, start, end))).is_finite()):
                raise Unsolved("series.convergence", body=term.expression)
            converges = sp.true
        pieces = []
        if converges is not sp.false:
            parts.append(part := sum_of(term, start, end, ranges.assuming(converges)))
            pieces.append((sp.Add(*part.addends), converges))
        if converges is not sp.true and growth and growth.lead is not None:
            parts.append(SummedTerm(SeriesKind.DIVERGENT, (), growth.typical(term.k)))
            pieces.append((_divergent_value(growth.lead, growth.base, ranges.assuming(negation(converges))), sp.true))
        values.append(sp.Piecewise(*pieces))
        growths.append(growth or Growth(lead=None))

    def total(sums: list[sp.Expr], region: Assumptions) -> sp.Expr:
        endless = [
            (value, growth) for value, growth in zip(sums, growths, strict=True) if not is_finite_throughout(value)
        ]
        if len(endless) < 2 or extended_sum(sums) is not sp.nan:
            return extended_sum(sums)
        for value, growth in endless:
            if all(growth is other or growth.exceeds(other, region) for _, other in endless):
                return value
        raise Unsolved("series.convergence", body=sp.Add(*(term.expression for term in terms)))

    return by_pieces(total, values, ranges), tuple(parts)


def _nonzero_range(term: GeneralTerm, low: sp.Expr, high: sp.Expr, ranges: Assumptions) -> tuple[sp.Expr, sp.Expr]:
    """The limits, less the terms that a factorial of a negative integer in the denominator makes zero."""
    for argument in (x for x, power in term.gammas if power < 0 and x.is_integer):
        slope, first, last = argument.diff(term.k), term.k + 1 - argument, argument + term.k - 1
        if slope == 1 and ranges.sign(first - low) == 1 and ranges.holds(compare(first, "<=", high + 1)):
            low = first
        elif slope == -1 and high is sp.oo and ranges.holds(compare(low, "<=", last + 1)):
            high = last
    return low, high


def _divergent_value(lead: sp.Expr, base: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The value of a divergent series whose terms have, in the end, the signs of lead * base^k."""
    return extended_product(lead, sp.Piecewise((sp.nan, ranges.reduced(compare(base, "<", 0))), (sp.oo, True)), ranges)


def _with_special_values(found: Summation, ranges: Assumptions) -> sp.Expr:
    """The value, with a piece for each inner value of a symbol at which it divides by zero though the sum does not."""
    own = found.body.atoms(sp.Pow)
    divisors = [p.base for p in found.value.atoms(sp.Pow) - own if is_negative(p.exp) and p.base.free_symbols]
    divisors += [divisor for part in found.parts for divisor in part.divisors if divisor.free_symbols]
    bases = {f.as_base_exp()[0] if f.is_Pow else f for divisor in divisors for f in sp.Mul.make_args(divisor)}
    parameters = sp.Tuple(found.body, found.low, found.high).free_symbols - {found.k}
    for divisor in sorted(bases, key=sp.default_sort_key):
        if gamma_arguments(divisor) or not divisor.free_symbols or not divisor.free_symbols <= parameters:
            continue
        region = ranges.assuming(*_convergence_condition(found.value))
        signs = region.signs(divisor)
        # An end of a real symbol's range gets its piece later, when the whole question is asked again there.
        if 0 not in signs or not ({1, -1} <= signs or any(symbol.is_integer for symbol in divisor.free_symbols)):
            continue
        if (root := _zero_of_divisor(divisor)) is None:
            # An endless geometric series divides by 1 − r, which is not 0 where it converges.
            if found.high is sp.oo and all(part.kind in _GEOMETRIC_KINDS for part in found.parts):
                continue
            raise Unsolved("series.poles", body=found.body)
        there = ranges.at(root)
        body, low, high = (substituted(part, root) for part in (found.body, found.low, found.high))
        if not (there.empty or body.has(sp.zoo, sp.nan) or substituted(found.value, root) in (sp.oo, -sp.oo)):
            special = summation(body, found.k, low, high, there).value
            if special in (sp.oo, -sp.oo) and _convergence_condition(found.value):
                # The root is outside the region of convergence, so it has its piece already.
                continue
            ((symbol, place),) = root.items()
            vanishes = compare(symbol, "==", place)
            others = _with_special_values(found, ranges.assuming(negation(vanishes), compare(divisor, "!=", 0)))
            return sp.piecewise_fold(sp.Piecewise((special, vanishes), (others, True)))
    return found.value


def _convergence_condition(value: sp.Expr) -> list[sp.Basic]:
    """The condition for convergence, if the value has just that one finite piece."""
    pieces = value.args if isinstance(value, sp.Piecewise) else ()
    return [pieces[0].cond] if pieces and not any(is_finite_throughout(piece) for piece, _ in pieces[1:]) else []


def _zero_of_divisor(divisor: sp.Expr) -> dict[sp.Symbol, sp.Expr] | None:
    """The value of one symbol at which the divisor vanishes."""
    for symbol in sorted(divisor.free_symbols, key=lambda s: (bool(s.is_integer), s.sort_key())):
        if (slope := linear_slope(divisor, symbol)) is not None:
            root = sp.factor(symbol - divisor / slope)
            if root.is_integer or not symbol.is_integer:
                return {symbol: root}
        for power in divisor.atoms(sp.exp):
            u = sp.Dummy()
            rate, slope = linear_slope(power.exp, symbol), linear_slope(divisor.xreplace({power: u}), u)
            if not (rate and slope) or slope.has(symbol):
                continue
            if not (level := sp.expand(power - divisor / slope)).has(symbol):
                return {symbol: sp.expand(symbol + (sp.log(level) - power.exp) / rate)}
    return None
