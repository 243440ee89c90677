"""Closed forms for the table of a sum, an order statistic or a number of different values, of dice or draws."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise

from flint import fmpq, fmpq_poly, fmpz_poly

from symprob.inference.finite.engine.conditional_tables import check_table_size
from symprob.inference.finite.engine.native_values import Value
from symprob.inference.finite.engine.nodes import FixedLaw
from symprob.inference.finite.engine.weights import WeightedValues, nonzero_rows
from symprob.thresholds import finite as thresholds


def are_close_together(values: Sequence[int]) -> bool:
    """Whether integers are close enough to be the exponents of a polynomial."""
    widest = thresholds.MOST_DEGREES_PER_VALUE * len(values) + thresholds.MOST_DEGREES_ALWAYS_CLOSE
    return bool(values) and max(values) - min(values) <= widest


def _polynomial(pairs: Sequence[tuple[int, int]], least: int) -> fmpz_poly:
    coefficients = [0] * (max((value for value, _ in pairs), default=least) - least + 1)
    for value, weight in pairs:
        coefficients[value - least] += weight
    return fmpz_poly(coefficients)


def _coefficient_rows(polynomial: fmpz_poly, least: int, denominator: int) -> WeightedValues:
    return nonzero_rows(enumerate(map(int, polynomial.coeffs()), least), denominator)


def _difference_rows(values: Sequence[Value], cumulative: Iterable[int], denominator: int) -> WeightedValues:
    weights = (now - before for before, now in pairwise([0, *cumulative]))
    return nonzero_rows(zip(values, weights, strict=True), denominator)


def span_of_sum(terms: Mapping[FixedLaw, int]) -> int:
    """The greatest total less the least, of so many terms of each law."""
    return sum(times * int(max(term.rows.values) - min(term.rows.values)) for term, times in terms.items())


def sum_rows(terms: Mapping[FixedLaw, int]) -> WeightedValues:
    """The total of independent terms, so many of each law: the product of their generating functions."""
    laws = [(term.rows, times) for term, times in terms.items()]
    check_table_size(1 + span_of_sum(terms), sum(times * math.log2(rows.denominator) for rows, times in laws))
    factors = [_polynomial(list(zip(r.values, r.weights, strict=True)), min(r.values)) ** times for r, times in laws]
    while len(factors) > 1:
        factors = [math.prod(factors[k : k + 2]) for k in range(0, len(factors), 2)]
    least = sum(times * min(rows.values) for rows, times in laws)
    return _coefficient_rows(factors[0], least, math.prod(rows.denominator**times for rows, times in laws))


def extreme_rows(terms: Mapping[FixedLaw, int], *, greatest: bool) -> WeightedValues:
    """The greatest or least of independent terms: it is within a bound when they all are."""
    values = sorted({value for term in terms for value in term.rows.values}, reverse=not greatest)
    check_table_size(len(values) * len(terms))
    check_table_size(len(values), sum(times * math.log2(term.rows.denominator) for term, times in terms.items()))
    within = [1] * len(values)
    for term, times in terms.items():
        weights = dict(zip(term.rows.values, term.rows.weights, strict=True))
        running = accumulate(weights.get(value, 0) for value in values)
        within = [product * weight**times for product, weight in zip(within, running, strict=True)]
    return _difference_rows(values, within, math.prod(term.rows.denominator**times for term, times in terms.items()))


def order_statistic_rows(weights: Mapping[Value, int], size: int, place: int, *, replaced: bool) -> WeightedValues:
    """The order statistic at one place: it is within a bound when at least so many terms are."""
    values, whole = sorted(weights), sum(weights.values())
    ways = pow if replaced else math.comb
    numbers = range(place, size + 1) if 2 * place > size else range(place)
    check_table_size(len(values) * len(numbers), size * math.log2(whole))
    orders = [math.comb(size, j) if replaced else 1 for j in numbers]
    within, every = [], ways(whole, size)
    for held in accumulate(map(weights.__getitem__, values)):
        part = sum(n * ways(held, j) * ways(whole - held, size - j) for j, n in zip(numbers, orders, strict=True))
        within.append(part if numbers.start else every - part)
    return _difference_rows(values, within, every)


def kept_total_rows(weights: Mapping[int, int], size: int, kept: int, sign: int) -> WeightedValues:
    """The total of the `kept` highest of independent copies; of the lowest if `sign` is -1.

    If the last kept term is v and j terms beat it, the total is `kept` times v plus the excesses of those j.
    """
    pairs = sorted((sign * value, weight) for value, weight in weights.items())
    whole, least = sum(weights.values()), pairs[0][0]
    check_table_size(kept * (pairs[-1][0] - least) + 1, size * math.log2(whole) * max(1, len(pairs) * kept / 2000))
    total, below = fmpz_poly(), 0
    for place, (value, weight) in enumerate(pairs):
        excess = _polynomial(pairs[place + 1 :], value)
        # `ways` counts the other size - j terms: none above v, and at most size - kept below it.
        too_low = below ** (size - kept + 1)
        series, ways = fmpz_poly(), (below + weight) ** (size - kept + 1) - too_low
        for beating in range(kept - 1, -1, -1):
            series = series * excess + math.comb(size, beating) * ways
            too_low *= weight
            ways = (below + weight) * ways - math.comb(size - beating, size - kept) * too_low
        total += series.left_shift(kept * (value - least))
        below += weight
    rows = _coefficient_rows(total, kept * least, whole**size)
    return rows._replace(values=[sign * value for value in rows.values])


def distinct_count_rows(weights: Sequence[int], draws: int, *, replaced: bool) -> WeightedValues | None:
    """How many different values are drawn, by inclusion and exclusion over the sets of values that hold every draw."""
    sets: dict[tuple[int, int], int] = {(0, 0): 1}
    most = min(len(weights), draws)
    for weight, times in Counter(weights).items():
        if len(sets) * min(times, most) > thresholds.MOST_SETS_OF_VALUES:
            return None
        grown: dict[tuple[int, int], int] = defaultdict(int)
        for (size, held), number in sets.items():
            for more in range(min(times, most - size) + 1):
                grown[size + more, held + more * weight] += number * math.comb(times, more)
        sets = grown
    ways = pow if replaced else math.comb
    check_table_size(most + 1, draws * math.log2(sum(weights)) + len(weights))
    inside = [0] * (most + 1)
    for (size, held), number in sets.items():
        inside[size] += number * ways(held, draws)
    # The ways to show exactly k values are the coefficients of the sum of inside[j] z^j (1 - z)^(values - j).
    flipped = fmpz_poly(inside[::-1])(fmpz_poly([-1, 1])).coeffs()
    leading = fmpz_poly([*flipped, *[0] * (most + 1 - len(flipped))][::-1])
    rest = fmpz_poly([(-1) ** k * math.comb(len(weights) - most, k) for k in range(most + 1)])
    return _coefficient_rows(leading.mul_low(rest, most + 1), 0, ways(sum(weights), draws))


def repeated_value_rows(weights: Sequence[int], draws: int, most: int, *, replaced: bool) -> WeightedValues:
    """Whether some value is drawn more than `most` times, from the product of the values' generating functions."""
    check_table_size(draws, draws * math.log2(draws * sum(weights)))
    counts = fmpq_poly([1])
    for weight, times in Counter(weights).items():
        ways = [fmpq(weight**k, math.factorial(k)) if replaced else math.comb(weight, k) for k in range(most + 1)]
        counts = counts.mul_low(fmpq_poly(ways).pow_trunc(times, draws + 1), draws + 1)
    whole = sum(weights) ** draws if replaced else math.comb(sum(weights), draws)
    spread = int((counts[draws] * (math.factorial(draws) if replaced else 1)).p)
    return nonzero_rows([(False, spread), (True, whole - spread)], whole)
