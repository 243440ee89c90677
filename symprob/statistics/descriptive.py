"""Descriptive statistics of lists, frequency tables and grouped data, worked as by hand."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, repeat
from operator import mul
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer, Wording
from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Operator, Text, abridged, applied, listed, phrase, relation, total
from symprob.derivation.steps import Derived, Line, Role, Step, chain, grid, step
from symprob.errors import Invalid, Undefined
from symprob.exact.constants import ceiling
from symprob.model.data.data_set import DataSet, Description, written_class
from symprob.model.data.summaries import NotInSummary
from symprob.statistics.worked import Worked, constant, named, times
from symprob.thresholds.statistics import MOST_ROWS_SHOWN, MOST_TERMS_ADDED

_N, _F = Name("n"), Name("f")
_QUARTILES = {sp.Rational(1, 4): "descriptive.lower_quartile", sp.Rational(3, 4): "descriptive.upper_quartile"}


@dataclass(frozen=True)
class WorkedStatistic:
    """A value under its name, with its working."""

    named: Worked
    working: Callable[[], Iterable[Step]]


def _found(name: Formula, formula: Worked, rule: str, *premises: WorkedStatistic, **words: Any) -> WorkedStatistic:
    def working() -> Iterable[Step]:
        return [*(said for premise in premises for said in premise.working()), step(rule, formula.line(name), **words)]

    return WorkedStatistic(named(name, formula.value, name), working)


def _table(data: DataSet, *columns: tuple[Formula, Iterable[sp.Expr]]) -> list[Line]:
    """The frequency table with more columns, unless it is too long to read."""
    if len(data.rows) > MOST_ROWS_SHOWN:
        return []
    firsts = map(written_class, data.classes) if data.classes else map(book_number, data.values)
    header = [phrase("descriptive.classes_heading") if data.classes else data.name, *(name for name, _ in columns)]
    return [grid(header, zip(firsts, *(map(book_number, cells) for _, cells in columns), strict=True))]


def _sum(*factors: DataSet) -> WorkedStatistic:
    """Σx, Σx² or Σxy, with each term taken as often as it occurs."""
    data, is_square = factors[0], factors[1:] == factors[:1]

    def term(*parts: Worked) -> Formula:
        return (parts[0] ** 2 if is_square else reduce(mul, parts)).letters

    body = term(*(named(factor.name, sp.S.One) for factor in factors))
    name = Operator("sum", body := _F * body if data.frequencies else body)
    rows = list(zip(*(factor.values for factor in factors), strict=True))
    terms = [sp.Mul(count, *row) for row, count in zip(rows, data.frequencies or repeat(1), strict=False)]
    value = (data.summary.squares if is_square else data.summary.total) if data.summary else sp.Add(*terms)
    if value is None:
        raise NotInSummary(name)

    def working() -> Iterable[Step]:
        if not data.frequencies:
            added = [total(abridged((term(*map(constant, row)) for row in rows), MOST_TERMS_ADDED))] if rows else []
            lines = chain(_N, data.size), chain(name, *added, book_number(value))
            return [step("descriptive.totals", line) for line in lines]
        midpoints = [(data.name, data.values)] if data.classes else []
        table = _table(data, *midpoints, (_F, data.frequencies), (body, terms))
        if is_square:
            return [step("descriptive.squares", *table, chain(name, book_number(value)))]
        lines = chain(_N, Operator("sum", _F), data.size), chain(name, book_number(value))
        return [step("descriptive.midpoints" if data.classes else "descriptive.weighted", *table, *lines, x=data.name)]

    return WorkedStatistic(named(name, value, name), working)


def _mean(data: DataSet) -> WorkedStatistic:
    added = _sum(data)
    return _found(Name(data.letter, accent="bar"), added.named / named(_N, data.size), "descriptive.mean_is", added)


def _spread(first: DataSet, second: DataSet) -> WorkedStatistic:
    """S_xx or S_xy: the sum of the products of the deviations from the means."""
    x, y, xy = _sum(first), _sum(second), _sum(first, second)
    correction = times(x.named, y.named) / named(_N, first.size)
    return _found(Name("S", Name(first.letter + second.letter)), xy.named - correction, "descriptive.spread", x, y, xy)


def sums_about_means(first: DataSet, second: DataSet, pairs: Iterable[tuple[int, int]]) -> list[Step]:
    """The working of some of S_xx, S_xy and S_yy, with 0 for x and 1 for y: all the totals, and then those sums."""
    chosen = [((first, second)[a], (first, second)[b]) for a, b in pairs]
    parts = [*(_sum(data) for pair in chosen for data in pair), *(_sum(*pair) for pair in chosen)]
    steps = [said for part in (*parts, *(_spread(*pair) for pair in chosen)) for said in part.working()]
    return [said for place, said in enumerate(steps) if said not in steps[:place]]


def _variance(data: DataSet, letter: str) -> WorkedStatistic:
    """s², which is over n − 1, or σ², which is over n."""
    if data.summary and {"sd", "variance"} & set(data.summary.stated):
        raise Invalid("descriptive.spread_given")
    spread, size = _spread(data, data), named(_N, data.size)
    if letter == "s" and data.size == 1:
        raise Invalid("descriptive.one_value")
    rule = "descriptive.sample_variance_is" if letter == "s" else "descriptive.variance_is"
    return _found(Name(letter, data.index) ** 2, spread.named / (size - 1 if letter == "s" else size), rule, spread)


def _deviation(data: DataSet, letter: str) -> WorkedStatistic:
    variance = _variance(data, letter)
    return _found(Name(letter, data.index), variance.named.sqrt(), "descriptive.deviation_is", variance)


def _covariance(first: DataSet, second: DataSet) -> WorkedStatistic:
    spread, name = _spread(first, second), applied("Cov", first.name, second.name)
    return _found(name, spread.named / named(_N, first.size), "descriptive.covariance_is", spread)


def correlation(first: DataSet, second: DataSet) -> WorkedStatistic:
    xx, yy, xy = _spread(first, first), _spread(second, second), _spread(first, second)
    if 0 in (xx.named.value, yy.named.value):
        raise Undefined("descriptive.constant")
    sums = WorkedStatistic(xy.named, lambda: sums_about_means(first, second, [(0, 0), (1, 1), (0, 1)]))
    return _found(Name("r"), xy.named / (xx.named * yy.named).sqrt(), "descriptive.correlation_is", sums)


def _extreme(data: DataSet, name: str) -> WorkedStatistic:
    value = (max if name == "max" else min)(x for x, count in data.rows if count)
    return _found(Name(data.letter, Text(name)), constant(value), "descriptive.totals")


def _in_words(key: str, data: DataSet) -> Formula:
    return applied(phrase(key), data.index) if data.index else phrase(key)


def _ranked(data: DataSet, rank: sp.Expr | int) -> Formula:
    return Name(data.letter, listed([rank], "()"))


def _quantile(data: DataSet, level: sp.Expr) -> WorkedStatistic:
    """The value in place np rounded up, or halfway to the next if np is whole; in a class, by linear interpolation."""
    name: Formula = (
        Name("Q", constant(4 * level).numbers) if level in _QUARTILES else Name("P", book_number(100 * level))
    )
    name = _in_words("descriptive.median", data) if level == sp.S.Half else name
    rows, place = sorted(data.rows), level * data.size
    cumulative = list(accumulate(count for _, count in rows))

    def row_at(rank: sp.Expr) -> int:
        return next(row for row, reached in enumerate(cumulative) if reached >= rank)

    def ordering() -> Iterable[Step]:
        if data.frequencies:
            table = _table(data, (_F, data.frequencies), (phrase("descriptive.cumulative"), cumulative))
            return [step("descriptive.accumulated", *table, chain(_N, Operator("sum", _F), data.size))]
        values = listed(abridged((book_number(x) for x, _ in rows), MOST_ROWS_SHOWN), "()")
        names = listed(abridged((_ranked(data, rank + 1) for rank in range(len(rows))), 2), "()")
        return [step("descriptive.ordered", relation(names, "=", values), size=data.size)]

    ordered = WorkedStatistic(constant(place), ordering)
    position = relation(constant(data.size).numbers * book_number(level), "=", book_number(place))
    if data.classes:
        (low, high), count = data.classes[row := row_at(place)], rows[row][1]
        wanted = constant(level) * named(_N, data.size)
        share = (wanted.with_numbers_of(constant(place)) - named(Name("F"), cumulative[row] - count)) / named(_F, count)
        formula = named(Name("L"), low) + share * named(Name("w"), high - low)
        return _found(
            name, formula, "descriptive.interpolated", ordered, position=position, ends=written_class((low, high))
        )
    ranks = [place, place + 1] if place.is_Integer else [ceiling(place)]
    first, *next_up = (named(_ranked(data, rank), rows[row_at(rank)][0]) for rank in ranks)
    if level == sp.S.Half:
        rule = "descriptive.even_median" if next_up else "descriptive.odd_median"
    else:
        rule = "descriptive.whole_place" if next_up else "descriptive.rounded_place"
    return _found(name, (first + next_up[0]) / 2 if next_up else first, rule, ordered, position=position)


def _interquartile_range(data: DataSet) -> WorkedStatistic:
    lower, upper = (_quantile(data, level) for level in _QUARTILES)
    return _found(_in_words("descriptive.iqr", data), upper.named - lower.named, "descriptive.iqr_is", lower, upper)


def _mode(data: DataSet) -> WorkedStatistic:
    """The commonest values or, of grouped data, the midpoints of the classes with the greatest frequency density."""
    heights: Counter[sp.Expr] = Counter()
    for (value, count), (low, high) in zip(data.rows, data.classes or [(0, 1)] * len(data.rows), strict=True):
        heights[value] += count / (high - low)
    greatest, name = max(heights.values()), _in_words("descriptive.mode", data)
    modes = sorted(value for value, height in heights.items() if height == greatest)
    line = relation(name, "=", listed(map(book_number, modes)))
    if data.classes:
        tallest = listed(written_class(ends) for ends in data.classes if sum(ends) / 2 in modes)
        table = _table(data, (_F, data.frequencies), (phrase("descriptive.density"), heights.values()))
        steps = [step("descriptive.densities", *table), step("descriptive.modal_class", line, ends=tallest)]
    else:
        counts = _table(DataSet(tuple(sorted(heights)), letter=data.letter), (_F, map(heights.get, sorted(heights))))
        steps = [] if data.frequencies or not counts else [step("descriptive.counted", *counts)]
        steps.append(step("descriptive.commonest", line, count=greatest))
    return WorkedStatistic(named(name, sp.FiniteSet(*modes) if modes[1:] else modes[0]), lambda: steps)


STATISTICS: dict[str, tuple[str, Callable[..., WorkedStatistic]]] = {
    "mean": ("descriptive.the_mean", _mean),
    "sample_variance": ("descriptive.the_sample_variance", lambda data: _variance(data, "s")),
    "sample_sd": ("descriptive.the_sample_sd", lambda data: _deviation(data, "s")),
    "Var": ("descriptive.the_variance", lambda data: _variance(data, "sigma")),
    "SD": ("descriptive.the_sd", lambda data: _deviation(data, "sigma")),
    "median": ("descriptive.the_median", lambda data: _quantile(data, sp.S.Half)),
    "quantile": ("descriptive.the_quantile", _quantile),
    "IQR": ("descriptive.the_iqr", _interquartile_range),
    "mode": ("descriptive.the_mode", _mode),
    "min": ("descriptive.the_least", partial(_extreme, name="min")),
    "max": ("descriptive.the_greatest", partial(_extreme, name="max")),
    "Cov": ("descriptive.the_covariance", _covariance),
    "Corr": ("descriptive.the_correlation", correlation),
}
"""For each worksheet name, the words that ask for the statistic, and how it is found."""


def described(claim: Description) -> Answer:
    """The statistic of the data, with its working."""
    (noun, find), level = STATISTICS[claim.name], [claim.level] if claim.name == "quantile" else []
    found, first = find(*claim.data, *level), claim.data[0]
    noun = _QUARTILES.get(claim.level, noun)
    x, y = (data.title or data.name for data in (first, claim.data[-1]))
    subject = phrase(noun, x=x, y=y, level=book_number(claim.level))
    question = step("descriptive.estimate" if first.classes else "render.ask", subject=subject)
    letters = [step("descriptive.letter", role=Role.REMARK, x=d.name, title=d.title) for d in claim.data if d.title]
    if first.gap:
        letters.append(step("descriptive.boundaries", role=Role.REMARK, half=book_number(first.gap / 2)))
    derived = Derived(found.named.value, lambda: [*letters, *found.working()])
    return Answer(found.named.letters, derived, claim, wording=Wording(question, None, found.named.letters))
