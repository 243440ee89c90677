"""Conditional probability tables: a law's values and whole weights, once its random parameters have values."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from flint import fmpz

from symprob import limits
from symprob.errors import AnswerTooLong, NoMethod, Unsolved
from symprob.exact.constants import floor
from symprob.exact.logic import all_of, any_of, compare, conjuncts, negation
from symprob.families.discrete import Binomial, EquallyLikely, Hypergeometric
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Switch, Table
from symprob.families.vectors import Multinomial
from symprob.inference.finite.engine.native_values import Value, to_native, to_sympy
from symprob.inference.finite.engine.weights import Weight, WeightedValues, WeightRing
from symprob.model.variables import variables_in

Window = tuple[float, float]
"""Bounds outside which a source's values are not wanted."""
EVERYTHING: Window = (-math.inf, math.inf)


def check_table_size(count: int, bits: float = 0, share: float = 1) -> None:
    """Refuse a table that would not fit in memory, or in a share of it."""
    if count > share * limits.FINITE_ROWS:
        raise Unsolved("finite.many_cases", count=count, limit=limits.FINITE_ROWS)
    if count * bits > limits.FINITE_BITS:
        raise Unsolved("finite.long_numbers", count=count, digits=int(bits * math.log10(2)))


def _values_in_window(low: int, high: int, window: Window, bits: float = 0) -> range:
    values = range(int(max(low, window[0])), int(min(high, window[1])) + 1)
    check_table_size(max(values.stop - values.start, 1), bits)
    return values


def binomial_rows(trials: int, success: Weight, whole: Weight, window: Window = EVERYTHING) -> WeightedValues:
    """The number of successes, each of probability `success / whole`."""
    failure = whole - success
    if success == 0 or failure == 0:
        return WeightedValues([0 if success == 0 else trials], [1])
    if not isinstance(failure, int):
        values = _values_in_window(0, trials, window, trials**2)
        polynomials = [math.comb(trials, k) * success**k * failure ** (trials - k) for k in values]
        return WeightedValues(values, polynomials, whole**trials)
    if (digits := int(trials * math.log10(whole))) > limits.NUMBER_DIGITS:
        raise AnswerTooLong("finite.long_answer", digits=digits, limit=limits.NUMBER_DIGITS)
    values = _values_in_window(0, trials, window, trials * math.log2(whole))
    weights = []
    if values:
        first = values[0]
        weight = int(fmpz.bin_uiui(trials, first) * fmpz(success) ** first * fmpz(failure) ** (trials - first))
        for k in values:
            weights.append(weight)
            weight = weight * ((trials - k) * success) // ((k + 1) * failure)
    return WeightedValues(values, weights, int(fmpz(whole) ** trials))


def hypergeometric_rows(population: int, successes: int, draws: int, window: Window = EVERYTHING) -> WeightedValues:
    """The number of successes among the draws."""
    successes, draws = max(successes, draws), min(successes, draws)
    others = population - successes
    values = _values_in_window(
        max(0, draws - others), draws, window, min(population, draws * math.log2(population + 1))
    )
    weights = []
    if values:
        weight = math.comb(successes, values[0]) * math.comb(others, draws - values[0])
        for k in values:
            weights.append(weight)
            weight = weight * ((successes - k) * (draws - k)) // ((k + 1) * (others - draws + k + 1))
    return WeightedValues(values, weights, math.comb(population, draws))


def rows_of_law(law: Distribution, ring: WeightRing, window: Window = EVERYTHING) -> WeightedValues:
    """The rows of a valid law with no random parameters; a window matters only to the long families."""
    if isinstance(law, Family):
        low, high = map(to_native, law.bounds())
        if not (isinstance(low, int) and isinstance(high, int)):
            raise NoMethod()
        if isinstance(law, Binomial):
            return binomial_rows(high, *ring.split(law.p), window)
        if isinstance(law, Hypergeometric) and all(part.is_Integer for part in law.parameters):
            return hypergeometric_rows(int(law.population), int(law.successes), int(law.draws), window)
        values = _values_in_window(low, high, window)
        if isinstance(law, EquallyLikely):
            return WeightedValues(values, [1] * len(values), high - low + 1)
        check_table_size(len(values), (high - low) ** 2)
        return ring.rows(values, (law.density(sp.Integer(k)) for k in values))
    if isinstance(law, Multinomial):
        check_table_size(100 * math.comb(int(law.n) + law.dimension - 1, law.dimension - 1))
    outcomes = law.outcomes()
    if outcomes is None:
        raise NoMethod()
    return ring.rows((to_native(value) for value, _ in outcomes), (chance for _, chance in outcomes))


def parameter_conditions(law: Distribution) -> list[sp.Basic]:
    """Every condition for the law to be a distribution."""
    if isinstance(law, Switch):
        return [any_of([negation(case), all_of(parameter_conditions(leaf))]) for case, leaf in law.branches()]
    whole = [compare(floor(size), "==", size) for size in law.whole_parameters() if not size.is_integer]
    conditions = [law.requirement(), *whole]
    if isinstance(law, Table | Multinomial):
        shares = law.weights if isinstance(law, Table) else law.chances
        conditions.append(compare(sp.expand(sp.Add(*shares)), "==", 1))
    return list(conjuncts(all_of(conditions)))


class LawTemplate(NamedTuple):
    """A law's random `parameters`, and the `shape` that it shares with the laws that differ only in those."""

    shape: object
    parameters: tuple[sp.Basic, ...]


@lru_cache(maxsize=1024)
def law_template(law: Distribution) -> LawTemplate:
    if isinstance(law, Switch):
        then, otherwise = law_template(law.then), law_template(law.otherwise)
        return LawTemplate((then.shape, otherwise.shape), (law.condition, *then.parameters, *otherwise.parameters))
    random: list[sp.Basic] = []

    def shape_of(part: sp.Basic) -> object:
        if isinstance(part, sp.Tuple):
            return tuple(map(shape_of, part))
        if part.is_Rational or not variables_in(part):
            return part
        random.append(part)
        return None

    return LawTemplate((type(law), *map(shape_of, law.parameters)), tuple(random))


def fill_template(law: Distribution, values: Sequence[Value]) -> Distribution | None:
    """The law with values for the random parameters of its template; None if one of them has no value."""
    if isinstance(law, Switch):
        split = 1 + len(law_template(law.then).parameters)
        if values[0] is sp.nan:
            return None
        return fill_template(law.then, values[1:split]) if values[0] else fill_template(law.otherwise, values[split:])
    if any(value is sp.nan for value in values):
        return None
    supply: Iterator[Value] = iter(values)

    def with_values(part: sp.Basic) -> sp.Basic:
        if isinstance(part, sp.Tuple):
            return sp.Tuple(*map(with_values, part))
        return to_sympy(next(supply)) if variables_in(part) else part

    return law.with_parameters(tuple(map(with_values, law.parameters))) if values else law
