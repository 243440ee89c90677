"""A sum as a textbook shows it: the series, the standard series that it is a case of, and the result."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import sympy as sp

from symprob.derivation.formula import (
    Dots,
    Formula,
    Operator,
    abridged,
    filled_in,
    function,
    listed,
    product,
    quotient,
    relation,
    show,
    total,
    written_sum,
)
from symprob.derivation.links import Link
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.constants import is_infinite
from symprob.exact.infinities import is_finite_throughout
from symprob.exact.logic import compare
from symprob.exact.names import unused_name
from symprob.exact.series import Summation, summation
from symprob.exact.series.factorials import tidy_with_factorials
from symprob.exact.series.general_term import FactorialMoments, SeriesKind, SummedTerm
from symprob.thresholds.sums_and_integrals import MOST_WORKED

_POWER_SERIES = (SeriesKind.DIFFERENTIATED, SeriesKind.EXPONENTIAL, SeriesKind.BINOMIAL, SeriesKind.NEGATIVE_BINOMIAL)


class _Letters(NamedTuple):
    """The letters of an identity: its index, its argument, a number of terms and two parameters."""

    j: sp.Symbol
    u: sp.Symbol
    m: sp.Symbol
    a: sp.Symbol
    b: sp.Symbol


class _Identity(NamedTuple):
    """The sum of `body` from `low` to `high` is `value`."""

    body: Formula
    low: Any
    high: Any
    value: Any


def _unused_letters(found: Summation) -> _Letters:
    """Letters that mean nothing else in the sum, where an outer sum's index may appear."""
    taken = {symbol.name for symbol in sp.Tuple(found.body, found.k, found.low, found.high).free_symbols}
    choices = ("jilh", "uvwz", "mNML", "arAR", "bcdg")
    return _Letters(*(sp.Symbol(unused_name(names, taken)) for names in choices))


def _multiple(factor: sp.Expr, *forms: Any) -> Formula:
    """A coefficient in front of some factors, with its minus sign outside."""
    if factor.could_extract_minus_sign():
        return -_multiple(-factor, *forms)
    return product(forms if factor == 1 else [factor, *forms])


def _falling(j: sp.Expr, order: int) -> list[sp.Expr]:
    return [j - place for place in range(order)]


def _two_terms(u: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The a and b of a binomial expansion in powers of a/b. Books do not divide by a symbol, which may be 0."""
    a, b = sp.fraction(u)
    if not b.free_symbols or a.is_number:
        return u, sp.S.One
    return (-a, -b) if a.could_extract_minus_sign() else (a, b)


def _surplus(part: SummedTerm, size: sp.Expr, ranges: Assumptions) -> sp.Expr:
    """The power of b by which a binomial expansion in a and b exceeds that in a/b."""
    is_binomial = part.kind is SeriesKind.BINOMIAL
    return _two_terms(tidy_with_factorials(part.argument, ranges))[1] ** size if is_binomial else sp.S.One


def _power_series(kind: SeriesKind, j: sp.Symbol, u: sp.Expr, size: sp.Expr, order: int) -> _Identity:
    """The geometric series differentiated `order` times, or another power series with its index shifted by that."""
    power, gap = show(u) ** (j - order), show(1) - u
    if kind is SeriesKind.EXPONENTIAL:
        return _Identity(power / function("factorial", j - order), order, sp.oo, sp.exp(u, evaluate=False))
    if kind is SeriesKind.BINOMIAL:
        ways = function("binomial", size - order, j - order)
        a, b = _two_terms(u)
        if b != 1:
            body = ways * show(a) ** (j - order) * show(b) ** (size - j)
            return _Identity(body, order, size, (show(a) + (listed([b], "()") if a + b == 1 else b)) ** (size - order))
        return _Identity(ways * power, order, size, (show(1) + u) ** (size - order))
    if kind is SeriesKind.NEGATIVE_BINOMIAL:
        return _Identity(function("binomial", j + size - 1, j - order) * power, order, sp.oo, gap ** (-size - order))
    value = quotient(sp.factorial(order), gap ** (order + 1) if order else gap)
    return _Identity(product([*_falling(j, order), power]), order, sp.oo, value)


def _powers_in(found: Summation) -> dict[int, sp.Expr]:
    """The coefficient of each power of the index, if the terms are a polynomial in it."""
    body = sp.powsimp(found.body)
    terms = sp.Poly(body, found.k).terms() if body.is_polynomial(found.k) else []
    return {power: weight for (power,), weight in terms}


def _sum_of_powers(power: int, last: sp.Expr) -> sp.Expr:
    """The sum of this power of the integers from 1 to `last`, by Faulhaber's formula."""
    return sp.factor((sp.bernoulli(power + 1, last + 1) - sp.bernoulli(power + 1, 1)) / (power + 1))


def _binomial_terms(kind: SeriesKind, parts: list[SummedTerm], ranges: Assumptions) -> list[tuple[sp.Expr, sp.Expr]]:
    """The a and b of each binomial expansion, unless every b is 1."""
    arguments = (part.argument for part in parts if part.kind is kind is SeriesKind.BINOMIAL)
    pairs = list(dict.fromkeys(_two_terms(tidy_with_factorials(u, ranges)) for u in arguments))
    return pairs if any(b != 1 for _, b in pairs) else []


def _identities(kind: SeriesKind, found: Summation, parts: list[SummedTerm], letters: _Letters) -> list[_Identity]:
    """The identities that a sentence names, such as the sum of a geometric series."""
    j, u, m, a, b = letters
    if kind in (SeriesKind.GEOMETRIC, SeriesKind.DIFFERENTIATED):
        if not (is_infinite(found.low) or is_infinite(found.high)):
            return [_Identity(show(u) ** j, 0, m - 1, quotient(show(1) - u**m, show(1) - u))]
        weights = (
            pair for part in parts if part.moments and part.kind is kind for pair in enumerate(part.moments.weights)
        )
        orders = sorted({0, *(order for order, weight in weights if weight != 0)})
        return [_power_series(kind, j, u, m, order) for order in orders[:MOST_WORKED]]
    if _binomial_terms(kind, parts, found.ranges):
        return [_power_series(kind, j, a / b, m, 0)]
    if kind in _POWER_SERIES:
        return [_power_series(kind, j, u, m if kind is SeriesKind.BINOMIAL else a, 0)]
    if kind is SeriesKind.POLYNOMIAL:
        return [_Identity(show(j**n), 1, m, _sum_of_powers(n, m)) for n in _powers_in(found) or [1, 2] if n][
            :MOST_WORKED
        ]
    if kind is SeriesKind.LOGARITHMIC:
        return [_Identity(show(u) ** j / j, 1, sp.oo, -sp.log(1 - u))]
    if kind is SeriesKind.VANDERMONDE:
        return [_Identity(show(sp.binomial(a, j)) * sp.binomial(b, m - j), 0, m, sp.binomial(a + b, m))]
    return []


def _as_power_series(
    part: SummedTerm, moments: FactorialMoments, j: sp.Symbol, ranges: Assumptions
) -> tuple[list[Formula], list[Formula]]:
    """The sum as multiples of standard power series, and as the same multiples of their values."""
    u, series, values = tidy_with_factorials(part.argument, ranges), [], []
    for order, weight in enumerate(moments.weights):
        # What j(j - 1)... leaves behind when it cancels against the factorials of a binomial coefficient.
        left = {SeriesKind.BINOMIAL: sp.ff, SeriesKind.NEGATIVE_BINOMIAL: sp.rf}.get(part.kind)
        scale = u**order * (left(moments.size, order) if left else 1) / _surplus(part, moments.size - order, ranges)
        factor = tidy_with_factorials(weight * scale, ranges)
        if factor != 0:
            identity = _power_series(part.kind, j, u, moments.size, order)
            series.append(_multiple(factor, written_sum(identity.body, j, identity.low, identity.high)))
            values.append(_multiple(factor, identity.value))
    corrections = [show(tidy_with_factorials(term, ranges)) for term in moments.corrections if term != 0]
    return [*series, *corrections], [*values, *corrections]


def _in_falling_factorials(part: SummedTerm, moments: FactorialMoments, j: sp.Symbol, ranges: Assumptions) -> Formula:
    """The sum with its polynomial factor written in falling factorials, as j² is j(j - 1) + j."""
    scale, terms = moments.weights[-1], []
    for order, weight in reversed(list(enumerate(moments.weights))):
        if (share := tidy_with_factorials(weight / scale, ranges)) != 0:
            terms.append(_multiple(share, *_falling(j, order)))
    plain = _power_series(part.kind, j, tidy_with_factorials(part.argument, ranges), moments.size, 0)
    series = written_sum(total(terms) * plain.body, j, plain.low, plain.high)
    scale = tidy_with_factorials(scale / _surplus(part, moments.size, ranges), ranges)
    corrections = (tidy_with_factorials(term, ranges) for term in moments.corrections if term != 0)
    return total([_multiple(scale, series), *corrections])


def _limit_of_partial_sums(found: Summation, m: sp.Symbol) -> list[Formula]:
    """A telescoping series as the limit of what is left of its first terms."""
    last = sp.Dummy(m.name, integer=True, positive=True)
    with suppress(Unsolved):
        partial = summation(found.body, found.k, found.low, last, found.ranges.assuming(compare(last, ">", found.low)))
        left = total(addend for part in partial.parts for addend in part.addends)
        if all(part.kind in (SeriesKind.TELESCOPING, SeriesKind.GOSPER) for part in partial.parts):
            return [Operator("limit", left, show(last), show(sp.oo))]
    return []


def _less_first_terms(found: Summation, part: SummedTerm, j: sp.Symbol) -> list[Formula]:
    """An exponential series that starts late, as the whole series less its first few terms."""
    u, k = part.argument, found.k
    for shift in range(3):
        missing = found.low + shift
        if found.high is not sp.oo or not missing.is_Integer or not 0 < missing <= MOST_WORKED:
            continue
        ratio = sp.powsimp(found.body * sp.factorial(k + shift) / u ** (k + shift))
        if not (factor := tidy_with_factorials(ratio, found.ranges)).has(k):
            first = [show(1), show(u), *(show(u) ** n / function("factorial", n) for n in range(2, missing))][:missing]
            whole = _power_series(part.kind, j, u, sp.S.Zero, 0)
            late = written_sum(whole.body, j, missing, sp.oo)
            return [_multiple(factor, late), _multiple(factor, total([whole.value, *(-term for term in first)]))]
    return []


def _geometric_forms(found: Summation, ratio: sp.Expr, j: sp.Symbol) -> list[Formula]:
    """The first term over 1 less the ratio. In symbols, that term is first taken out of an infinite series."""
    first, gap = found.body.xreplace({found.k: found.low}), show(1) - ratio
    if found.high is not sp.oo:
        return [quotient(show(first) * (show(1) - show(ratio) ** (found.high - found.low + 1)), gap)]
    taken_out = show(first) * written_sum(show(ratio) ** j, j, 0, sp.oo)
    return [*([taken_out] if ratio.free_symbols and first != 1 else []), quotient(first, gap)]


def _intermediate_forms(found: Summation, parts: list[SummedTerm], letters: _Letters) -> list[Formula]:
    """The forms between the sum and its value."""
    kinds = {part.kind for part in parts}
    if len(parts) == 1 and kinds == {SeriesKind.GEOMETRIC} and not is_infinite(found.low):
        return _geometric_forms(found, parts[0].argument, letters.j)
    if len(parts) == 1 and kinds == {SeriesKind.LOGARITHMIC} and found.low == 1:
        u, j = parts[0].argument, letters.j
        factor = tidy_with_factorials(sp.powsimp(found.body * found.k / u**found.k), found.ranges)
        if not factor.has(found.k):
            logarithm = function("log", show(1) - u)
            return [_multiple(factor, written_sum(show(u) ** j / j, j, 1, sp.oo)), _multiple(-factor, logarithm)]
    if kinds == {SeriesKind.TELESCOPING} and found.high is sp.oo and not is_infinite(found.low):
        return _limit_of_partial_sums(found, letters.m)
    if (
        len(parts) == 1
        and kinds == {SeriesKind.EXPONENTIAL}
        and (forms := _less_first_terms(found, parts[0], letters.j))
    ):
        return forms
    if parts and all(part.moments and part.kind in (SeriesKind.GEOMETRIC, *_POWER_SERIES) for part in parts):
        rows = [_as_power_series(part, part.moments, letters.j, found.ranges) for part in parts if part.moments]
        forms = [total(abridged(term for terms in row for term in terms)) for row in zip(*rows, strict=True)]
        moments = parts[0].moments
        if len(parts) == 1 and moments and 1 < sum(weight != 0 for weight in moments.weights) <= MOST_WORKED:
            forms.insert(0, _in_falling_factorials(parts[0], moments, letters.j, found.ranges))
        return forms
    if SeriesKind.POLYNOMIAL in kinds and found.low == 1 and (powers := _powers_in(found)):
        sums = ((weight, _sum_of_powers(power, found.high)) for power, weight in powers.items())
        return [total(abridged(_multiple(weight, value) for weight, value in sums))]
    addends = [addend for part in parts for addend in part.addends]
    return [total(abridged(addends))] if len(addends) > 1 else []


def series_links(found: Summation) -> list[Link]:
    """The forms that lead from the series to its value, of which the first names the standard series."""
    divergent, parts = sp.sift(found.parts, lambda part: part.kind is SeriesKind.DIVERGENT, binary=True)
    if divergent and not parts:
        sentence = "series.not_absolute" if found.value is sp.nan else SeriesKind.DIVERGENT.value
        return [Link(show(found.value), sentence, {"size": show(divergent[0].argument)})]
    kinds, letters = [part.kind for part in parts], _unused_letters(found)
    kind = SeriesKind.DIFFERENTIATED if SeriesKind.DIFFERENTIATED in kinds else next(iter(kinds), SeriesKind.CONSTANT)
    if kind is SeriesKind.DIFFERENTIATED and (found.high - found.low).is_Integer and found.value.is_number:
        # A book adds such numbers, sooner than differentiate the sum of a finite geometric series.
        first, second, last = (filled_in(found.body, {found.k: k}) for k in (found.low, found.low + 1, found.high))
        return [Link(total([first, second, Dots(), last]), SeriesKind.TERMS.value, {})]
    words = {}
    if arguments := dict.fromkeys(part.argument for part in parts if part.kind is kind and part.argument is not None):
        words["argument"] = listed(arguments)
        words["substitution"] = listed(relation(letters.u, "=", argument) for argument in arguments)
    if pairs := _binomial_terms(kind, parts, found.ranges):
        values = (item for pair in pairs for item in zip((letters.a, letters.b), pair, strict=True))
        words["substitution"] = listed(relation(letter, "=", value) for letter, value in values)
    if identities := _identities(kind, found, parts, letters):
        sums = (relation(written_sum(body, letters.j, low, high), "=", value) for body, low, high, value in identities)
        words["identity"] = listed(sums)
    is_plain = is_finite_throughout(found.value) and not found.value.has(sp.Piecewise)
    first, *rest = (_intermediate_forms(found, parts, letters) if is_plain else []) or [show(found.value)]
    return [Link(first, kind.value, words), *map(Link, rest)]


def _case_of_convergence(found: Summation) -> Any:
    """The one piece of a power series' value that is finite, if the series diverges in every other case."""
    kinds = {part.kind for part in found.parts} - {SeriesKind.DIVERGENT}
    pieces = found.value.args if isinstance(found.value, sp.Piecewise) else ()
    finite = [piece for piece in pieces if is_finite_throughout(piece.expr)]
    is_power_series = kinds and kinds <= {SeriesKind.GEOMETRIC, *_POWER_SERIES}
    return finite[0] if is_power_series and len(finite) == 1 and finite[0].cond is not sp.true else None


def _series_steps(head: Any, found: Summation, value: sp.Expr) -> Iterator[Step]:
    series = [*([] if head is None else [head]), written_sum(found.body, found.k, found.low, found.high)]
    if converges := _case_of_convergence(found):
        links = series_links(replace(found, value=converges.expr))
        sides = dict.fromkeys([*series, *(link.form for link in links), show(converges.expr)])
        yield links[0].as_step(chain(*sides))
        yield step("series.converges_when", condition=converges.cond)
        return
    links = series_links(found)
    middle = [link.form for link in links if link.form != show(found.value)]
    is_termwise = bool(found.parts) and found.parts[0].kind is SeriesKind.TERMS
    role = Role.TERM_BY_TERM if is_termwise else Role.WORKING
    yield replace(links[0].as_step(chain(*series, *middle, value)), role=role)
    divergent = [part for part in found.parts if part.kind is SeriesKind.DIVERGENT]
    if len(divergent) < len(found.parts) and not is_finite_throughout(value):
        yield from (step("series.elsewhere_divergent", size=part.argument) for part in divergent)


def harmonic_numbers_named(value: sp.Expr, j: sp.Symbol) -> Iterator[Step]:
    """The definition of each harmonic number in the value, as a sum over j."""
    for number in sp.ordered(value.atoms(sp.harmonic)):
        size, power = number.args[0], number.args[1] if number.args[1:] else 1
        if not size.has(j):
            yield step("sequences.letter", length=relation(number, "=", written_sum(j**-power, j, 1, size)))


def sum_with_steps(
    head: Any, body: sp.Expr, k: sp.Symbol, low: Any, high: Any, ranges: Assumptions
) -> Derived[sp.Expr]:
    """The sum over an integer k from `low` to `high`, with its steps. With no head, their line starts at the series."""
    found = summation(body, k, low, high, ranges)
    value = tidy_with_factorials(found.value, ranges.without(k))
    return Derived(value, lambda: _series_steps(head, found, value))
