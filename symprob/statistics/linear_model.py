"""The normal linear model: independent normal observations whose means are linear in the unknown coefficients.

Least squares is done once, in `LinearModel`. Its subclasses give the shorter formulas that books have for separate
samples and for a straight line.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Operator, abridged, applied, is_rounded, listed, relation, total
from symprob.derivation.steps import Step, chain, step
from symprob.errors import Undefined
from symprob.statistics.matrices import independent_columns, inverse
from symprob.statistics.study import Group
from symprob.statistics.worked import Reading, Worked, book_matrix, combination, constant, named, observed

Form = Sequence[sp.Expr]
"""A linear form in the coefficients, by the multiple of each."""
RESIDUAL = Name("SSE")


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
    def _fitted(self) -> list[sp.Expr]:
        return [sp.Add(*(a * b.value for a, b in zip(row, self.estimates, strict=True))) for row in self.rows]

    @cached_property
    def residual(self) -> sp.Expr:
        """The sum of the squared residuals."""
        gaps = [response - fit for response, fit in zip(self._responses, self._fitted, strict=True)]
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
    def true_variance(self) -> Worked:
        return self.mean_square if self.is_variance_known else constant(self.variance)

    @property
    def deviation(self) -> Worked:
        root = self.mean_square.sqrt()
        if not self.is_variance_known:
            return observed(Name("s", self.index), root.value)
        given = named(Name("sigma", self.index), root.value)
        return given.with_numbers_of(root) if is_rounded(given.numbers) else given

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
        terms = zip(form, self.estimates, strict=True)
        return combination(sorted(terms, key=lambda term: term[0].could_extract_minus_sign()))

    def variance_factor(self, form: Form) -> Worked:
        """The variance of a form's estimate, over that of the errors."""
        column = sp.Matrix(form)
        return named(Name("v"), (column.T * self.covariance * column)[0])

    def error(self, form: Form, deviation: Worked) -> Worked:
        """The standard deviation of a form's estimate, from that of the errors."""
        root = self.variance_factor(form).sqrt()
        return root if self.is_variance_known and self.variance == 1 else deviation * root

    def variance_of(self, form: Form, variance: Worked) -> Worked:
        """The variance of a form's estimate, from that of the errors."""
        return variance * self.variance_factor(form)

    @property
    def has_full_rank(self) -> bool:
        return len(self._basis) == len(self.coefficients) > 0

    @property
    def written_mean(self) -> Formula:
        """The mean of observation i."""
        return applied("E", replace(self.groups[0].term, name=self.groups[0].x.name.capitalize()))

    def fitting_steps(self) -> Iterator[Step]:
        """The least-squares estimates."""
        if self.coefficients:
            sides = zip(self.gram.tolist(), self._right_side, strict=True)
            lefts = ((combination(zip(row, self.estimates, strict=True)), right) for row, right in sides if any(row))
            equations = [relation(left.letters, "=", book_number(right)) for left, right in lefts]
            rule = "statistics.least_squares" if set(self.scales) == {1} else "statistics.weighted_least_squares"
            yield step(rule, *equations, *(estimate.line() for estimate in self.estimates))

    def steps(self, form: Form | None) -> Iterator[Step]:
        """The fit, the estimate of the variance, and what the error of a form needs."""
        yield from self.fitting_steps()
        if form is not None and len(form) == 1 and self._basis:
            factor = constant(form[0] ** 2) / constant(self.gram[0])
            yield step("statistics.one_variance_factor", factor.line(self.variance_factor(form).letters))
        elif form is not None:
            lines = chain(Name("C"), book_matrix(self.covariance)), self.variance_factor(form).line()
            yield step("statistics.variance_factor", *lines, form=listed(map(book_number, form), "()"))
        yield from self._variance_steps()

    def residual_steps(self) -> list[Step]:
        """The sum term by term, where each row is one plain observation."""
        if set(self._weights) != {1} or set(self.scales) != {1} or any(self.offsets) or not self.residual.is_number:
            return [step("statistics.residual_sum", named(RESIDUAL, self.residual).line(RESIDUAL))]
        y = self.groups[0].term
        fitted = replace(y, accent="hat")
        general = Operator("sum", (y - fitted) ** 2, Name("i"))
        pairs = zip(self._responses, self._fitted, strict=True)
        terms = total(abridged((book_number(seen) - book_number(fit)) ** 2 for seen, fit in pairs))
        written = Worked(self.residual, lambda way: terms if way is Reading.NUMBERS else general)
        return [step("statistics.residuals_of_fit", written.line(RESIDUAL), fitted=self._written_fit(fitted))]

    def _written_fit(self, fitted: Formula) -> Formula:
        """The fitted value of observation i, with its formula if it has one."""
        return fitted

    def _variance_steps(self) -> Iterator[Step]:
        if self.is_variance_known:
            return
        quotient = named(RESIDUAL, self.residual) / self.written_freedom
        yield from self.residual_steps()
        lines = [quotient.line(self.mean_square.letters), *([] if quotient.is_unseen else [self.deviation.line()])]
        yield step("statistics.residuals", *lines, freedom=self.written_freedom.letters)
