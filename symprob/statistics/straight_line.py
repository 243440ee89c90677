"""Simple linear regression, with the formulas in S_xx, S_xy and S_yy that books have for it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import starmap

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Operator, abridged, applied, relation, show, total
from symprob.derivation.steps import Chain, Line, Step, chain, step
from symprob.model.data.data_set import DataSet
from symprob.statistics.descriptive import sums_about_means
from symprob.statistics.linear_model import RESIDUAL, Form, LinearModel
from symprob.statistics.worked import Worked, added, combination, constant, equation, named, observed, times
from symprob.thresholds.statistics import DIGITS_SHOWN

_I = Name("i")


def _definition(name: Worked, formula: Worked) -> Chain:
    """The formula, which is worked out only if the responses are numbers."""
    return chain(name.letters, formula.letters) if formula.is_unseen else formula.line(name.letters)


class LineThroughOrigin(LinearModel):
    """A regression on one variable with no intercept."""

    @cached_property
    def _x(self) -> Name:
        return Name("t" if self.groups[0].x.name == "x" else "x", _I)

    @cached_property
    def _squares(self) -> Worked:
        return named(Operator("sum", self._x**2, _I), self.gram[0])

    @property
    def written_mean(self) -> Formula:
        return show(self.coefficients[0]) * self._x

    def _written_fit(self, fitted: Formula) -> Formula:
        height = self.estimates[0] * named(self._x, sp.Dummy())
        return equation(fitted, height.letters, height.numbers)

    def variance_factor(self, form: Form) -> Worked:
        return constant(form[0] ** 2) / self._squares

    def variance_of(self, form: Form, variance: Worked) -> Worked:
        return variance / self._squares if form[0] == 1 else super().variance_of(form, variance)

    def error(self, form: Form, deviation: Worked) -> Worked:
        return deviation / self._squares.sqrt() if form[0] == 1 else super().error(form, deviation)

    def fitting_steps(self) -> Iterator[Step]:
        products = named(Operator("sum", self._x * self.groups[0].term, _I), self._right_side[0])
        first, second = (applied(Name("Q", accent=mark), *self.coefficients) for mark in ("prime", "double_prime"))
        slope = -(show(2) * Operator("sum", self._x * (self.groups[0].term - self.written_mean), _I))
        curvature = relation(second, "=", show(2) * self._squares.letters, ">", 0)
        yield step("statistics.through_origin", relation(first, "=", slope), curvature, line=self.written_mean)
        if set(self._weights) == {1} and all(y.is_Rational for y in (*self._responses, *self._columns[0])):
            pairs = [(book_number(x), book_number(y)) for x, y in zip(self._columns[0], self._responses, strict=True)]
            sums = (products, (x * y for x, y in pairs)), (self._squares, (x**2 for x, _ in pairs))
            lines = (chain(whole.letters, total(abridged(terms)), whole.numbers) for whole, terms in sums)
            yield step("estimation.summaries", *lines)
        yield step("statistics.slope_at_origin", (products / self._squares).line(self.estimates[0].letters))

    def steps(self, form: Form | None) -> Iterator[Step]:
        yield from (*self.fitting_steps(), *self._variance_steps())


class StraightLine(LinearModel):
    """A regression on one variable: the first coefficient is the intercept, and the second the slope."""

    @cached_property
    def _letters(self) -> tuple[str, str]:
        response = self.groups[0].x.name
        return "t" if response == "x" else "x", response

    @cached_property
    def _size(self) -> Worked:
        return named(Name("n"), sp.Add(*self._weights))

    @cached_property
    def _means(self) -> tuple[Worked, Worked]:
        (ones, xs), (x, y) = self._columns, self._letters
        x_bar, y_bar = (self._weighted_sum(ones, values) / self._size.value for values in (xs, self._responses))
        return named(Name(x, accent="bar"), x_bar), observed(Name(y, accent="bar"), y_bar)

    def _products(self, first: int, second: int) -> Worked:
        """S_xx, S_xy or S_yy, with 0 for x and 1 for y."""
        data = self._columns[1], self._responses
        centred = [[value - self._means[which].value for value in data[which]] for which in (first, second)]
        within = sp.Add(*(group.spread for group in self.groups)) if first else 0
        return named(
            Name("S", Name(self._letters[first] + self._letters[second])), self._weighted_sum(*centred) + within
        )

    def _sum_steps(self, *pairs: tuple[int, int]) -> list[Step]:
        """Those sums by the computing formula; from plain numbers, as descriptive statistics work them."""
        rows = [
            (x, y, count)
            for x, group in zip(self._columns[1], self.groups, strict=True)
            for sample in group.samples
            for y, count in (() if group.is_summarised else sample.counts)
        ]
        points = [(x, y) for x, y, count in rows if x.is_Rational and y.is_Rational and count == 1]
        if len(points) == self._size.value:
            x, y = (DataSet(tuple(point[k] for point in points), letter=self._letters[k]) for k in (0, 1))
            return sums_about_means(x, y, pairs)
        sums = (step("descriptive.spread", line) for line in starmap(self._products_line, pairs))
        return [step("descriptive.totals", self._size.line()), *sums]

    def _products_line(self, first: int, second: int) -> Chain:
        products, (a, b) = self._products(first, second), (Name(self._letters[k]) for k in (first, second))
        plain = Operator("sum", a**2 if first == second else a * b)
        correction = times(self._total(first), self._total(second)) / self._size
        return _definition(products, named(plain, products.value + correction.value) - correction)

    def _total(self, which: int) -> Worked:
        return named(Operator("sum", Name(self._letters[which])), self._means[which].value * self._size.value)

    @property
    def written_freedom(self) -> Worked:
        return self._size - 2

    def _less_explained(self, squares: Worked) -> Worked:
        return squares - self._products(0, 1) ** 2 / self._products(0, 0)

    @cached_property
    def residual(self) -> sp.Expr:
        return self._less_explained(self._products(1, 1)).value

    def variance_factor(self, form: Form) -> Worked:
        (level, slope), x_bar, spread = form, self._means[0], self._products(0, 0)
        if level == 0:
            return constant(slope**2) / spread
        distance = constant(slope) - combination([(level, x_bar)]) if slope != 0 else combination([(level, x_bar)])
        return constant(level**2) / self._size + distance**2 / spread

    def error(self, form: Form, deviation: Worked) -> Worked:
        if list(form) == [0, 1]:
            return deviation / self._products(0, 0).sqrt()
        return deviation * self.variance_factor(form).sqrt()

    def variance_of(self, form: Form, variance: Worked) -> Worked:
        return variance / self._products(0, 0) if list(form) == [0, 1] else super().variance_of(form, variance)

    @property
    def written_mean(self) -> Formula:
        return show(self.coefficients[0]) + show(self.coefficients[1]) * Name(self._letters[0], _I)

    def residual_steps(self) -> list[Step]:
        """A close fit cancels the first digits of S_yy, so that is given as many more."""
        squares, fitted = self._products(1, 1), self._sum_steps((0, 0), (0, 1))
        is_number = squares.value.is_Rational and self.residual.is_Rational and self.residual > 0
        lost = len(str(squares.value // self.residual)) - 1 if is_number else 0
        closer = book_number(squares.value, digits=DIGITS_SHOWN + min(lost, DIGITS_SHOWN)) if lost else squares.numbers
        precise = squares.with_numbers_of(Worked(squares.value, lambda _: closer))

        def with_digits(line: Line) -> Line:
            if isinstance(line, Chain) and line.head == squares.letters and closer != squares.numbers:
                return chain(line.head, *line.links[:-1], closer)
            return line

        sums = (said for said in self._sum_steps((1, 1)) if said not in fitted)
        last = step("statistics.residual_sum", self._less_explained(precise).line(RESIDUAL))
        return [*(replace(said, lines=tuple(map(with_digits, said.lines))) for said in sums), last]

    def fitting_steps(self) -> Iterator[Step]:
        (x_bar, y_bar), (intercept, slope) = self._means, self.estimates
        yield from self._sum_steps((0, 0), (0, 1))
        yield step(
            "statistics.regression_means", *(_definition(self._means[k], self._total(k) / self._size) for k in (0, 1))
        )
        estimates = (self._products(0, 1) / self._products(0, 0), slope), (y_bar - slope * x_bar, intercept)
        yield step(
            "statistics.line_estimates",
            *(_definition(name, formula) for formula, name in estimates),
            line=self.written_mean,
        )

    def fitted_line_step(self) -> Step:
        (x, y), (intercept, slope) = self._letters, self.estimates
        level = [constant(intercept.value)] if intercept.value or not slope.value else []
        rise = [combination([(slope.value, constant(sp.Symbol(x)))])] if slope.value else []
        height = added([*level, *rise]).numbers
        return step("statistics.fitted_line", relation(Name(y, accent="hat"), "=", height))

    def steps(self, form: Form | None) -> Iterator[Step]:
        yield from (*self.fitting_steps(), *self._variance_steps())
