"""The normal linear model: independent normal observations whose means are linear in the unknown coefficients.

Least squares is done once, in `LinearModel`. Its subclasses give the shorter formulas that books have for separate
samples and for a straight line.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from symprob.derivation.formula import Formula, Name, Operator, listed, relation, show
from symprob.derivation.steps import Line, Step, chain, step
from symprob.errors import Undefined
from symprob.families.whole_line import Normal
from symprob.statistics.matrices import independent_columns, inverse, is_zero
from symprob.statistics.monotone import coefficients_if_linear
from symprob.statistics.study import Group, Study
from symprob.statistics.worked import (
    Worked,
    added,
    book_matrix,
    book_number,
    combination,
    constant,
    named,
    observed,
    stated_values,
)
from symprob.thresholds.statistics import MOST_GROUPS_WORKED

Form = Sequence[sp.Expr]
"""A linear form in the coefficients, by the multiple of each."""
RESIDUAL = Name("SSE")
_I = Name("i")


@dataclass(frozen=True)
class LinearModel:
    """Each group has the mean `offset + row · coefficients`, and the variance `scale × variance`."""

    groups: tuple[Group, ...]
    coefficients: tuple[sp.Symbol, ...]
    rows: tuple[Form, ...]
    offsets: tuple[sp.Expr, ...]
    scales: tuple[sp.Expr, ...]
    variance: sp.Expr
    is_variance_known: bool

    @cached_property
    def _weights(self) -> list[sp.Expr]:
        return [group.size.value / scale for group, scale in zip(self.groups, self.scales, strict=True)]

    def _weighted_sum(self, first: Sequence[sp.Expr], second: Sequence[sp.Expr]) -> sp.Expr:
        return sp.Add(*(w * a * b for w, a, b in zip(self._weights, first, second, strict=True)))

    @cached_property
    def _columns(self) -> list[Form]:
        return list(zip(*self.rows, strict=True))

    @cached_property
    def gram(self) -> sp.Matrix:
        """The matrix of the normal equations."""
        return sp.Matrix([[self._weighted_sum(a, b) for b in self._columns] for a in self._columns])

    @cached_property
    def _basis(self) -> list[int]:
        return independent_columns(self.gram) if self.coefficients else []

    @cached_property
    def covariance(self) -> sp.Matrix:
        """The estimates' covariances over the variance. Coefficients that the others make idle are set to zero."""
        found, block = sp.zeros(len(self.coefficients)), inverse(self.gram.extract(self._basis, self._basis))
        assert block is not None
        for i, row in enumerate(self._basis):
            for j, column in enumerate(self._basis):
                found[row, column] = block[i, j]
        return found

    @cached_property
    def _responses(self) -> list[sp.Expr]:
        return [group.mean.value - offset for group, offset in zip(self.groups, self.offsets, strict=True)]

    @cached_property
    def _right_side(self) -> sp.Matrix:
        return sp.Matrix([self._weighted_sum(column, self._responses) for column in self._columns])

    @cached_property
    def estimates(self) -> list[Worked]:
        """The least-squares estimates of the coefficients."""
        values = self.covariance * self._right_side
        return [named(Name(x.name, accent="hat"), value) for x, value in zip(self.coefficients, values, strict=True)]

    @cached_property
    def freedom(self) -> sp.Expr:
        """The residual degrees of freedom."""
        return sp.Add(*(group.size.value for group in self.groups)) - len(self._basis)

    @cached_property
    def residual(self) -> sp.Expr:
        """The sum of the squared residuals."""
        fitted = [sp.Add(*(a * b.value for a, b in zip(row, self.estimates, strict=True))) for row in self.rows]
        gaps = [response - fit for response, fit in zip(self._responses, fitted, strict=True)]
        within = sp.Add(*(group.spread / scale for group, scale in zip(self.groups, self.scales, strict=True)))
        return within + self._weighted_sum(gaps, gaps)

    @property
    def index(self) -> Formula | None:
        """The subscript of its s and σ."""
        return Name("e") if any(x.name == "s" for x in self.variance.free_symbols) else None

    @cached_property
    def mean_square(self) -> Worked:
        """The variance if it is known, and otherwise its unbiased estimate s²."""
        if self.is_variance_known:
            return named(Name("sigma", self.index) ** 2, self.variance)
        if self.freedom == 0:
            raise Undefined("statistics.no_freedom")
        return observed(Name("s", self.index), self.residual / self.freedom, squared=True)

    @property
    def deviation(self) -> Worked:
        root = sp.sqrt(self.mean_square.value)
        return (
            named(Name("sigma", self.index), root) if self.is_variance_known else observed(Name("s", self.index), root)
        )

    @property
    def written_freedom(self) -> Worked:
        return constant(self.freedom)

    @property
    def sum_of_squares(self) -> Worked:
        """The residual sum of squares, as the pivot for the variance has it."""
        return self.written_freedom * self.mean_square

    def require_estimable(self, form: Form) -> None:
        deficient = len(self._basis) < len(form)
        if deficient and len(form) in independent_columns(self.gram.row_join(sp.Matrix(form))):
            target = sp.Add(*(c * x for c, x in zip(form, self.coefficients, strict=True)))
            raise Undefined("statistics.not_estimable", target=target)

    def estimate(self, form: Form) -> Worked:
        self.require_estimable(form)
        return combination(zip(form, self.estimates, strict=True))

    def variance_factor(self, form: Form) -> Worked:
        """The variance of a form's estimate, over that of the errors."""
        column = sp.Matrix(form)
        return named(Name("v"), (column.T * self.covariance * column)[0])

    def error(self, form: Form, deviation: Worked) -> Worked:
        """The standard deviation of a form's estimate, from that of the errors."""
        root = self.variance_factor(form).sqrt()
        return root if self.is_variance_known and self.variance == 1 else deviation * root

    def variance_of(self, form: Form) -> Worked:
        return self.mean_square * self.variance_factor(form)

    def steps(self, form: Form | None) -> Iterator[Step]:
        """The fit, the estimate of the variance, and what the error of a form needs."""
        if self.coefficients:
            sides = zip(self.gram.tolist(), self._right_side, strict=True)
            lefts = ((combination(zip(row, self.estimates, strict=True)), right) for row, right in sides if any(row))
            equations = [relation(left.letters, "=", book_number(right)) for left, right in lefts]
            rule = "statistics.least_squares" if set(self.scales) == {1} else "statistics.weighted_least_squares"
            yield step(rule, *equations, *(estimate.line() for estimate in self.estimates))
        if form is not None:
            lines = chain(Name("C"), book_matrix(self.covariance)), self.variance_factor(form).line()
            yield step("statistics.variance_factor", *lines, form=listed(map(book_number, form), "()"))
        yield from self._residual_steps(named(RESIDUAL, self.residual)) if not self.is_variance_known else ()

    def _residual_steps(self, residual: Worked) -> Iterator[Step]:
        quotient = named(RESIDUAL, residual.value) / self.written_freedom
        lines = residual.line(RESIDUAL), quotient.line(self.mean_square.letters), self.deviation.line()
        yield step("statistics.residuals", *lines, freedom=self.written_freedom.letters)


class SeparateMeans(LinearModel):
    """Samples with one variance, each with a mean of its own or a known one."""

    @cached_property
    def _owners(self) -> list[Group]:
        """The group whose mean each coefficient is."""
        return [self.groups[column.index(1)] for column in self._columns]

    @cached_property
    def estimates(self) -> list[Worked]:
        return [group.mean for group in self._owners]

    def _own_squares(self, group: Group) -> sp.Expr:
        return group.spread if group in self._owners else group.total((group.x - group.law.mean()) ** 2)

    def _own_freedom(self, group: Group) -> Worked:
        return group.size - 1 if group in self._owners else group.size

    def _own_variance(self, group: Group) -> Worked:
        freedom = self._own_freedom(group).value
        return observed(Name("s", group.index), self._own_squares(group) / (freedom or 1), squared=True)

    @cached_property
    def residual(self) -> sp.Expr:
        return sp.Add(*map(self._own_squares, self.groups))

    @property
    def index(self) -> Formula | None:
        if self.groups[1:]:
            return None if self.is_variance_known else Name("p")
        return self.groups[0].index

    @property
    def written_freedom(self) -> Worked:
        sizes = added(group.size for group in self.groups)
        return sizes - len(self._owners) if self._owners else sizes

    @property
    def within_groups(self) -> Worked:
        """The residual sum of squares, from the samples' variances."""
        return added(self._own_freedom(group) * self._own_variance(group) for group in self.groups)

    def _used(self, form: Form) -> list[tuple[sp.Expr, Group]]:
        return [(c, group) for c, group in zip(form, self._owners, strict=True) if c != 0]

    def variance_factor(self, form: Form) -> Worked:
        return added(constant(c**2) / group.size for c, group in self._used(form))

    def error(self, form: Form, deviation: Worked) -> Worked:
        (c, group), *others = self._used(form)
        return deviation * self.variance_factor(form).sqrt() if others or c**2 != 1 else deviation / group.size.sqrt()

    def variance_of(self, form: Form) -> Worked:
        (c, group), *others = self._used(form)
        return super().variance_of(form) if others or c**2 != 1 else self.mean_square / group.size

    def steps(self, form: Form | None) -> Iterator[Step]:
        yield from self.summary_steps(with_means=form is not None)
        if self.groups[1:] and not self.is_variance_known:
            pooled = self.within_groups / self.written_freedom
            yield step("statistics.pooled", pooled.line(self.mean_square.letters), self.deviation.line())

    def summary_steps(self, *, with_means: bool) -> Iterator[Step]:
        """Each sample's size, mean and variance: as given, as worked out from the values, or as formulas."""
        for group in self.groups:
            has_variance = not self.is_variance_known and self._own_freedom(group).value != 0
            # A summary that is given for a test of the variance need not have the mean.
            has_mean = group in self._owners and (with_means or not group.is_summarised)
            parts = [*([group.mean] if has_mean else []), *([self._own_variance(group)] if has_variance else [])]
            has_deviation = has_variance and with_means and not self.groups[1:]
            is_given = group.is_summarised or len(self.groups) > MOST_GROUPS_WORKED
            if any(sample.size is not None for sample in group.samples):
                lines = self._summary_lines(group, has_mean, has_variance)
                size = [] if str(group.size.value) == "n" and not group.index else [group.size.line()]
                yield step("statistics.general_statistics", *size, *lines)
            elif is_given:
                roots = [self.deviation] if has_deviation else []
                yield step("statistics.sample_statistics", stated_values(group.size, *parts, *roots))
            else:
                lines = self._summary_lines(group, has_mean, has_variance)
                roots = [self.mean_square.sqrt().line(self.deviation.letters)] if has_deviation else []
                yield step("statistics.sample_statistics", group.size.line(), *lines, *roots)

    def _summary_lines(self, group: Group, has_mean: bool, has_variance: bool) -> Iterator[Line]:
        def average(name: Worked, body: Formula, count: Worked) -> Line:
            links = [show(1) / count.letters * group.written_sum(body)]
            if name.value.is_number:
                links += [book_number(name.value * count.value) / book_number(count.value), name.numbers]
            return chain(name.letters, *links)

        if has_mean:
            yield average(group.mean, group.term, group.size)
        if has_variance:
            centre = group.mean.letters if group in self._owners else book_number(group.law.mean())
            gap = group.term if centre == show(0) else group.term - centre
            yield average(self._own_variance(group), gap**2, self._own_freedom(group))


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

    def _products_line(self, first: int, second: int) -> Line:
        """The sum by the computing formula, Σxy - n x̄ȳ."""
        products, (a, b) = self._products(first, second), (Name(self._letters[k], _I) for k in (first, second))
        means = self._means[first] ** 2 if first == second else self._means[first] * self._means[second]
        plain = Operator("sum", a**2 if first == second else a * b, _I)
        if not products.value.is_number:
            return chain(products.letters, plain - (self._size * means).letters)
        return (named(plain, products.value + self._size.value * means.value) - self._size * means).line(
            products.letters
        )

    def _mean_line(self, which: int) -> Line:
        mean, plain = self._means[which], Operator("sum", Name(self._letters[which], _I), _I)
        return (named(plain, mean.value * self._size.value) / self._size).line(mean.letters)

    @property
    def written_freedom(self) -> Worked:
        return self._size - 2

    @cached_property
    def _residual_formula(self) -> Worked:
        return self._products(1, 1) - self._products(0, 1) ** 2 / self._products(0, 0)

    @cached_property
    def residual(self) -> sp.Expr:
        return self._residual_formula.value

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

    def steps(self, form: Form | None) -> Iterator[Step]:
        (x_bar, y_bar), (intercept, slope) = self._means, self.estimates
        pairs = [(0, 0), (0, 1), *([] if self.is_variance_known else [(1, 1)])]
        lines = [self._size.line(), *map(self._mean_line, (0, 1)), *(self._products_line(*pair) for pair in pairs)]
        x = Name(self._letters[0], _I)
        line = show(self.coefficients[0]) + show(self.coefficients[1]) * x
        yield step("statistics.regression_sums", *lines, line=line)
        estimates = (self._products(0, 1) / self._products(0, 0), slope), (y_bar - slope * x_bar, intercept)
        yield step("statistics.fitted_line", *(formula.line(name.letters) for formula, name in estimates))
        yield from () if self.is_variance_known else self._residual_steps(self._residual_formula)


def linear_model(study: Study) -> LinearModel | None:
    """The study as a normal linear model, if its variances are known, or are known multiples of one unknown."""
    laws = [group.law for group in study.groups if isinstance(group.law, Normal) and group.is_complete]
    if len(laws) < len(study.groups) or any(x.is_integer for x in study.unknowns):
        return None
    means, variances = [law.mean() for law in laws], [law.variance() for law in laws]
    coefficients, in_variance = tuple(sp.ordered(study.unknowns_in(*means))), study.unknowns_in(*variances)
    if len(set(variances)) == 1:
        split = [(sp.S.One, variance) for variance in variances]
    else:
        split = [variance.as_independent(*study.unknowns, as_Add=False) for variance in variances]
    scales, common = zip(*split, strict=True)
    if len(set(common)) > 1 or in_variance[1:] or set(in_variance) & set(coefficients):
        return None
    forms = [coefficients_if_linear(mean, coefficients) if coefficients else [] for mean in means]
    rows = tuple(tuple(form) for form in forms if form is not None)
    if len(rows) < len(forms):
        return None
    offsets = tuple(mean.xreplace(dict.fromkeys(coefficients, sp.S.Zero)) for mean in means)
    rest = offsets, scales, common[0], not in_variance
    if set(scales) == {1} and all(mean in coefficients or not study.unknowns_in(mean) for mean in means):
        return SeparateMeans(study.groups, coefficients, rows, *rest)
    if set(scales) == {1} and len(coefficients) == 2 and not any(offsets):
        for order in (1, -1):
            turned = tuple(row[::order] for row in rows)
            if all(one == 1 for one, _ in turned) and not all(is_zero(x - turned[0][1]) for _, x in turned):
                return StraightLine(study.groups, coefficients[::order], turned, *rest)
    return LinearModel(study.groups, coefficients, rows, *rest)
