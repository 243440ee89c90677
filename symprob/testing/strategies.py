"""Hypothesis strategies for exact models and data. They shrink toward small whole numbers and few values."""

import math
import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp
from hypothesis import strategies as st

from symprob.errors import Invalid
from symprob.exact.constants import ceiling, floor, is_infinite, is_number, maximum, minimum
from symprob.families import FAMILIES
from symprob.families.distribution import Distribution, Family, Parameter
from symprob.families.listed_laws import as_distribution
from symprob.testing.twins import Twin

Event = frozenset[Any]
"""A set of outcomes."""

# Parameters are drawn within this of zero, and samples within so many standard deviations of the mean.
_REACH = 12
# Extreme parameters lie within this power of two of 1, and extreme counts below the next.
_EXTREME_BITS = 20
_EXTREME_COUNT_BITS = 16


def probabilities(
    max_denominator: int = 20, *, ends: bool = True, extreme: bool = False
) -> st.SearchStrategy[Fraction]:
    """Fractions from 0 to 1, or strictly between them without `ends`, with denominators up to `max_denominator`.

    `extreme` ones are instead floats, often near an end.

    >>> from hypothesis import find, settings
    >>> find(probabilities(ends=False), bool, settings=settings(derandomize=True))
    Fraction(1, 2)
    """
    if extreme:
        near_one = _floats_by_exponent(-53, -1).map(lambda gap: 1 - gap)
        inside = _floats_by_exponent(-1000, -1) | _floats_by_exponent(-53, -1) | near_one
        return (inside | st.sampled_from([0.0, 1.0]) if ends else inside).map(Fraction)
    gap = int(not ends)
    denominators = st.integers(1 + gap, max_denominator)
    return denominators.flatmap(lambda d: st.integers(gap, d - gap).map(lambda n: Fraction(n, d)))


def _floats_by_exponent(least: int, most: int) -> st.SearchStrategy[float]:
    """Floats from 2^least to below 2^(most + 1), with every power of two about as likely."""
    return st.builds(math.ldexp, st.floats(1, 2, exclude_max=True), st.integers(least, most))


@st.composite
def _probability_table(draw: st.DrawFn, outcomes: Sequence[Hashable]) -> dict[Any, Fraction]:
    weights = [draw(st.integers(0 if place else 1, 9)) for place in range(len(outcomes))]
    turn = draw(st.integers(0, len(outcomes) - 1))
    return {outcome: Fraction(weights[place - turn], sum(weights)) for place, outcome in enumerate(outcomes)}


def tables(max_size: int = 6) -> st.SearchStrategy[dict[int, Fraction]]:
    """Up to `max_size` probabilities, of 0, 1, 2 and so on, which total 1; some may be zero. `rv` takes one as it is.

    >>> from hypothesis import find, settings
    >>> find(tables(), bool, settings=settings(derandomize=True))
    {0: Fraction(1, 1)}
    """
    return st.integers(1, max_size).flatmap(lambda size: _probability_table(range(size)))


@st.composite
def joint_models(draw: st.DrawFn, variables: int = 2, max_values: int = 3) -> dict[tuple[int, ...], Fraction]:
    """Joint tables of so many `variables` with up to `max_values` values each, keyed by tuples: `rv("X Y", table)`.

    >>> from hypothesis import find, settings
    >>> find(joint_models(), bool, settings=settings(derandomize=True))
    {(0, 0): Fraction(1, 1)}
    """
    outcomes: list[tuple[int, ...]] = [()]
    for _ in range(variables):
        size = draw(st.integers(1, max_values))
        outcomes = [(*outcome, value) for outcome in outcomes for value in range(size)]
    return draw(_probability_table(outcomes))


def events(outcomes: Iterable[Hashable]) -> st.SearchStrategy[Event]:
    """Sets of a table's outcomes, from the empty set to all of them: `X.isin(event)`.

    >>> from hypothesis import find, settings
    >>> find(events(["b"]), bool, settings=settings(derandomize=True))
    frozenset({'b'})
    """
    return st.frozensets(st.sampled_from(listed) if (listed := list(outcomes)) else st.nothing())


def _parameter_values(parameter: Parameter) -> st.SearchStrategy[sp.Rational]:
    low, high = int(max(parameter.domain.start, -_REACH)), int(min(parameter.domain.end, _REACH))
    denominators = st.integers(1, 1) if parameter.whole else st.integers(1, 10 if high == 1 else 4)
    fractions = denominators.flatmap(lambda d: st.integers(low * d, high * d).map(lambda n: sp.Rational(n, d)))
    return fractions.filter(parameter.domain.contains)


def _extreme_values(parameter: Parameter) -> st.SearchStrategy[sp.Rational]:
    sizes: st.SearchStrategy[Any]
    if parameter.whole:
        sizes = _floats_by_exponent(-1, _EXTREME_COUNT_BITS).map(int)
    elif parameter.domain.end == 1:
        sizes = probabilities(extreme=True)
    else:
        sizes = _floats_by_exponent(-_EXTREME_BITS, _EXTREME_BITS)
    signed = sizes | sizes.map(operator.neg) if is_infinite(parameter.domain.start) else sizes
    return signed.map(sp.Rational).filter(lambda value: parameter.condition(value) is sp.true)


def distributions(
    *families: type[Family], discrete: bool | None = None, extreme: bool = False
) -> st.SearchStrategy[Family]:
    """Valid members of these families, or of any named one; only discrete or only continuous ones if asked.

    `extreme` parameters are floats of very different sizes, so `float(law.p)` is exact.

    >>> from hypothesis import find, settings
    >>> from symprob import Poisson
    >>> find(distributions(Poisson), lambda law: law.rate > 0, settings=settings(derandomize=True))
    Poisson(1)
    """
    named = families or [family for family in FAMILIES.values() if issubclass(family, Family)]
    named = [family for family in named if discrete in (None, family.discrete)]
    if not named or not all(issubclass(family, Family) for family in named):
        raise Invalid("testing.no_members")
    values = _extreme_values if extreme else _parameter_values
    members = [st.builds(family.of, *map(values, family.declared)) for family in named]
    return st.one_of(members).filter(lambda law: law.requirement() is sp.true)


def samples(
    law: Distribution | Mapping[Any, Any], min_size: int = 1, max_size: int = 10, *, extreme: bool = False
) -> st.SearchStrategy[list[Any]]:
    """Lists of values to which a named law or a table gives positive mass or density: `observe(X, sample)`.

    A list has from `min_size` to `max_size` values.
    `extreme` values of a named law are floats or integers, which reach its far tails and come very near its ends.

    >>> from hypothesis import find, settings
    >>> from symprob import Die
    >>> find(samples(Die(6), min_size=2), bool, settings=settings(derandomize=True))
    [1, 1]
    """
    if isinstance(law, Mapping):
        values: st.SearchStrategy[Any] = st.sampled_from([value for value, chance in law.items() if chance])
    else:
        values = _values_in_support(as_distribution(law), extreme)
    return st.lists(values, min_size=min_size, max_size=max_size)


def _values_in_support(law: Distribution, extreme: bool) -> st.SearchStrategy[Any]:
    if not isinstance(law, Family) or law.free_symbols:
        raise Invalid("testing.no_samples", law=law.written)
    if extreme:
        return _far_values(law)
    start, end = law.bounds()
    mean, variance = law.mean(), law.variance()
    if all(is_number(moment) for moment in (mean, variance)):
        centre, reach = mean, _REACH * sp.sqrt(variance)
    else:
        centre, reach = start if not is_infinite(start) else getattr(law, "location", 0), 2 * _REACH
    low, high = maximum(start, floor(centre - reach)), minimum(end, ceiling(centre + reach))
    if law.discrete:
        return st.integers(int(low), int(high))
    # An irrational end gives way to a fraction just inside it.
    low, high = (x if x.is_Rational else inward(x * 10**9) / 10**9 for x, inward in ((low, ceiling), (high, floor)))
    first, last = Fraction(low.p, low.q), Fraction(high.p, high.q)
    return probabilities(100, ends=False).map(lambda share: first + (last - first) * share)


def _far_values(law: Family) -> st.SearchStrategy[Any]:
    """Values at every scale of distance from the centre, and from each finite end."""
    exact = Twin.of(law)
    low, high = map(float, exact.support())
    centre, spread = (low, 1.0) if low == high else (float(exact.mean()), float(exact.std()))
    # A heavy tail has no moments, or none that a float can hold.
    if not math.isfinite(centre + spread):
        centre, spread = float(getattr(law, "location", max(low, 0))), 1.0
    spread = max(spread, int(law.discrete), math.ulp(centre))
    far = _floats_by_exponent(-2, _EXTREME_BITS // 2).map(lambda size: size * spread)
    near = _floats_by_exponent(-3 * _EXTREME_BITS, -1).map(lambda size: size * min(spread, high - low))
    ways = [far.map(lambda gap: centre + gap), far.map(lambda gap: centre - gap)]
    ways += [near.map(lambda gap: low + gap)] if math.isfinite(low) else []
    ways += [near.map(lambda gap: high - gap)] if math.isfinite(high) else []
    values = st.one_of(ways).filter(math.isfinite)
    if law.discrete:
        return values.map(lambda value: int(min(max(round(value), low), high)))
    first, last = math.nextafter(low, high), math.nextafter(high, low)
    # What overshoots an end is brought back to the centre, or else the least floats would be most of the values.
    return values.map(lambda value: Fraction(min(max(value if low <= value <= high else centre, first), last)))


@st.composite
def labelled_tables(
    draw: st.DrawFn, max_features: int = 3, max_values: int = 3, max_classes: int = 3, max_rows: int = 20
) -> list[dict[str, str]]:
    """Rows for `NaiveBayes.fit(rows, target="y")`: labels in columns x1, x2 and so on, and at least two classes.

    Its size is limited by `max_features`, `max_values` for each of those, `max_classes` and `max_rows`.

    >>> from hypothesis import find, settings
    >>> find(labelled_tables(), bool, settings=settings(derandomize=True))
    [{'x1': 'v0', 'y': 'c0'}, {'x1': 'v0', 'y': 'c1'}]
    """
    features = [f"x{number}" for number in range(1, draw(st.integers(1, max_features)) + 1)]
    cells = st.sampled_from([f"v{k}" for k in range(max_values)])
    classes = [f"c{k}" for k in range(max_classes)]
    labels = [*classes[:2], *draw(st.lists(st.sampled_from(classes), max_size=max_rows - 2))]
    return [{name: draw(cells) for name in features} | {"y": label} for label in labels]
