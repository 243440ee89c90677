"""What large-sample methods take from the likelihood: the estimate, the score and the expected information."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, Operator, applied, phrase, relation, show
from symprob.derivation.steps import Chain, Derived, Estimates, Step, chain, step
from symprob.errors import ImpossibleEvidence, Undefined, Unsolved
from symprob.estimation.fisher_information import fisher_information
from symprob.estimation.maximum_likelihood import maximum_likelihood
from symprob.estimation.parameters import estimation_problem
from symprob.exact.constants import is_not_real
from symprob.exact.derivative import derivative
from symprob.exact.factors import factored_fraction
from symprob.exact.logic import Choice, formula_and_proviso, strictly, substituted
from symprob.exact.roots import ImplicitRoot
from symprob.exact.roots.end_limits import is_singular
from symprob.families.distribution import Family, components_of
from symprob.inference.solver import without_evidence
from symprob.model.likelihood.opening_lines import observation_law_steps
from symprob.model.problem import Problem
from symprob.statistics.matrices import inverse, is_zero
from symprob.statistics.monotone import coefficients_if_linear, solved_for
from symprob.statistics.study import Study
from symprob.statistics.tests import Working
from symprob.statistics.worked import Worked, added, constant, equation, formula_of, named
from symprob.thresholds.statistics import LONGEST_INFORMATION_SHOWN, LONGEST_LIKELIHOOD_WORKED

Point = dict[sp.Symbol, Worked]
"""A value for each unknown."""
INFORMATION, GRADIENT_TRANSPOSED, ELL = Name("I", Name("n")), Name("g", accent="prime"), Name("ell")
_NOT_SMOOTH = (sp.Piecewise, Choice, sp.Abs, sp.Min, sp.Max, sp.floor, sp.ceiling, sp.Integral, sp.Sum)


class Irregular(Undefined):
    """The model has no Fisher information, so no large-sample method applies."""

    def __init__(self) -> None:
        super().__init__("statistics.irregular")


def estimate_name(x: sp.Symbol) -> Name:
    return Name(x.name, accent="hat")


def values_of(point: Point) -> dict[sp.Basic, sp.Basic]:
    return {x: part.value for x, part in point.items()}


def recallable_estimate(point: Point, working: Working) -> Derived[Point]:
    """The maximum likelihood estimate, whose working is spared if an earlier question has asked for it."""
    estimates = Estimates(tuple(chain(part.letters, part.value) for part in point.values()))
    return Derived(point, lambda: [Derived(estimates, working)])


def is_numerical(point: Point) -> bool:
    """Whether it is known only as the solution of an equation."""
    return any(part.value.has(ImplicitRoot, sp.CRootOf) for part in point.values())


@dataclass(frozen=True)
class RegularModel:
    """A study whose likelihood is smooth in the unknowns, on a support that does not depend on them."""

    study: Study

    @property
    def unknowns(self) -> tuple[sp.Symbol, ...]:
        return self.study.unknowns

    @cached_property
    def _is_familiar(self) -> bool:
        """Whether the laws are named families in bare parameters or their reciprocals, whose results are quoted."""
        laws = [group.law for group in self.study.groups]
        return all(
            isinstance(law, Family) and all(p.is_Atom or (p.is_Pow and (1 / p).is_Atom) for p in law.parameters)
            for law in laws
        )

    @cached_property
    def information(self) -> Derived[sp.Matrix]:
        """The expected information in all the data."""
        if whole := [x for x in self.unknowns if x.is_integer]:
            raise Unsolved("statistics.whole_unknown", unknown=whole[0])
        matrix, parts = sp.zeros(len(self.unknowns)), []
        for group in self.study.groups:
            own = self.study.unknowns_in(group.law)
            try:
                parts.append(fisher_information(without_evidence(self.study.ranges), own, [group.samples[0].variable]))
            except Undefined:
                raise Irregular() from None
            entries = parts[-1].value if own[1:] else sp.Matrix([parts[-1].value])
            for i, a in enumerate(own):
                for j, b in enumerate(own):
                    matrix[self.unknowns.index(a), self.unknowns.index(b)] += group.size.value * entries[i, j]
        if matrix.has(sp.oo, sp.nan, sp.zoo):
            raise Irregular()

        def working() -> Iterator[Step | Derived[Any]]:
            yield from () if self._is_familiar else parts[:1]
            total = sp.ImmutableMatrix(matrix) if matrix.rows > 1 else matrix[0]
            if self._is_familiar and len(parts) == matrix.rows == 1:
                (group,), single = self.study.groups, applied("I", *self.unknowns)
                yield step("statistics.information_in_one", chain(single, parts[0].value), law=group.law.written)
                line = chain(applied(INFORMATION, *self.unknowns), group.size.numbers * single, total)
                yield step("statistics.information", line)
            elif parts[1:] and sp.count_ops(total) > LONGEST_INFORMATION_SHOWN:
                yield step("statistics.information_in_total")
            else:
                yield step("statistics.information", chain(applied(INFORMATION, *self.unknowns), total))

        return Derived(matrix, working)

    @property
    def sampling_variance(self) -> Derived[Any]:
        """The working from which the estimates' variances follow."""
        return self.information

    def require_complete(self) -> None:
        if not all(group.is_complete for group in self.study.groups):
            raise Unsolved("statistics.incomplete")

    @cached_property
    def log_likelihood(self) -> sp.Expr:
        """The log-likelihood, less its constant."""
        likelihood = estimation_problem(self.study.problem, self.unknowns).likelihood
        if likelihood.support is sp.false:
            raise ImpossibleEvidence()
        return likelihood.stated(sp.Add(*likelihood.log_terms))

    @cached_property
    def score(self) -> sp.Matrix:
        return self.gradient(self.log_likelihood, smooth=False)

    def gradient(self, function: sp.Expr, *, smooth: bool = True) -> sp.Matrix:
        if smooth and any(self.study.unknowns_in(part) for part in function.atoms(*_NOT_SMOOTH)):
            raise Unsolved("statistics.not_smooth", target=function)
        return sp.Matrix([derivative(function, x) for x in self.unknowns])

    @cached_property
    def estimate(self) -> Derived[Point]:
        """The maximum likelihood estimate."""
        found = _maximiser(self.study.problem, self.unknowns)
        point = {x: named(estimate_name(x), value) for x, value in found.value.items()}

        def working() -> Iterator[Step | Derived[Any]]:
            if self._is_familiar and all(group.is_complete for group in self.study.groups):
                yield from self.log_likelihood_steps()
                equations = self.likelihood_equations() if self.is_interior(point) else []
                rule = "statistics.stationary_estimate" if equations else "statistics.estimate"
                rule = "statistics.numerical_estimate" if is_numerical(point) else rule
                yield step(rule, *equations, *(self.estimate_line(part, [x]) for x, part in point.items()))
            else:
                yield found

        return recallable_estimate(point, working)

    def height(self, point: Point) -> Worked:
        """The log-likelihood at a point."""
        value = self.log_likelihood.xreplace(values_of(point))
        if is_singular(value):
            raise Undefined("statistics.on_boundary")
        return named(applied(ELL, *(part.letters for part in point.values())), value)

    def height_lines(self, *points: Point) -> list[Chain]:
        """The log-likelihood with each point put in, if its formula is short."""
        if sp.count_ops(self.log_likelihood) > LONGEST_LIKELIHOOD_WORKED:
            return []
        values = ((self.height(point), formula_of(self.log_likelihood, point)) for point in points)
        return [chain(at.letters, put.numbers, at.numbers) for at, put in values if at.value.is_number]

    def log_likelihood_steps(self) -> list[Step]:
        """The density of an observation, if all have the same, and the log-likelihood."""
        sample, *others = self.study.problem.samples
        opening = [] if others or sample.censored else observation_law_steps(sample)
        return [*opening, step("statistics.log_likelihood", chain(applied(ELL, *self.unknowns), self.log_likelihood))]

    def likelihood_equations(self) -> list[Formula]:
        """That each derivative of the log-likelihood is zero, if they are short."""
        if sp.count_ops(sp.Tuple(*self.score)) > LONGEST_LIKELIHOOD_WORKED:
            return []
        kind: Literal["partial", "derivative"] = "partial" if self.unknowns[1:] else "derivative"
        slopes = zip(self.unknowns, self.score, strict=True)
        return [relation(Operator(kind, ELL, show(x)), "=", slope, "=", 0) for x, slope in slopes]

    def estimate_links(self, unknowns: Sequence[sp.Symbol]) -> list[Formula]:
        """How the estimate that these unknowns share is worked out from the data, if it has a plain formula."""
        return []

    def estimate_line(self, estimate: Worked, unknowns: Sequence[sp.Symbol]) -> Chain:
        value = estimate.value
        links = self.estimate_links(unknowns) or ([show(value)] if value.is_Rational or not value.is_number else [])
        return chain(estimate.letters, *links, *([estimate.numbers] if value.is_number else []))

    def maximum_given(self, fixed: Mapping[sp.Basic, sp.Basic], free: Sequence[sp.Symbol]) -> dict[sp.Basic, sp.Basic]:
        """The estimates of the `free` unknowns, where the others are `fixed` in terms of them and of constants."""
        problem = self.study.problem.substituted(fixed)[0]
        constants = sp.Tuple(*fixed.values()).free_symbols - set(free)
        problem = replace(problem, known=problem.known | constants)
        return _maximiser(problem, free, throughout={x for x in constants if x.is_Dummy}).value

    def restricted_estimate(self, gaps: Sequence[sp.Expr]) -> Derived[Point]:
        """The maximum likelihood estimate where the gaps are zero. Each equation removes one unknown."""
        fixed: dict[sp.Basic, sp.Basic] = {}
        for gap in gaps:
            x, value = self._eliminated(gap.xreplace(fixed))
            fixed = {y: old.xreplace({x: value}) for y, old in fixed.items()} | {x: value}
        free = [x for x in self.unknowns if x not in fixed]
        values = self.maximum_given(fixed, free) if free else {}
        values = {x: fixed[x].xreplace(values) if x in fixed else values[x] for x in self.unknowns}
        if not free:
            return Derived({x: constant(value) for x, value in values.items()})
        stems = {x.name.rstrip("0123456789") for x in self.unknowns}
        if len(stems) == len(set(values.values())) == 1:
            # Books call a pooled estimate p̂.
            pooled = named(Name(stems.pop(), accent="hat"), values[free[0]])
            return Derived(
                dict.fromkeys(values, pooled),
                lambda: [step("statistics.pooled_estimate", self.estimate_line(pooled, self.unknowns))],
            )
        moving = [x for x in self.unknowns if fixed.get(x, x).has(*free)]
        point = {x: constant(value) for x, value in values.items()}
        point |= {x: named(Name(x.name, Name("0"), "hat"), values[x]) for x in moving}
        return Derived(
            point,
            lambda: [
                step(
                    "statistics.restricted_estimate",
                    *(equation(point[x].letters, book_number(values[x])) for x in moving),
                )
            ],
        )

    def _eliminated(self, gap: sp.Expr) -> tuple[sp.Symbol, sp.Expr]:
        for x in self.study.unknowns_in(gap):
            value = solved_for(x, gap, sp.S.Zero, self.study.ranges)
            if value is not None and not is_singular(value) and not is_not_real(value):
                return x, value
        raise Unsolved("statistics.no_restriction", equation=relation(gap, "=", 0))

    def is_linear(self, target: sp.Expr) -> bool:
        return coefficients_if_linear(target, self.unknowns) is not None

    @property
    def has_linear_score(self) -> bool:
        """Whether the score is the information times the estimate's error, as it is for a mean."""
        information = self.information.value
        if not information.is_diagonal():
            return False
        steps = zip(self.unknowns, self.score, information.diagonal(), strict=True)
        moved = {x: factored_fraction(x + slope / entry) for x, slope, entry in steps}
        if self.study.unknowns_in(*moved.values()):
            return False
        return all(factored_fraction(moved[x] - part.value) == 0 for x, part in self.estimate.value.items())

    @property
    def why_normal(self) -> Formula:
        """Why the estimate is approximately normal."""
        return phrase("statistics.why_estimate_normal")

    def error_rule(self, target: sp.Expr) -> str:
        """The sentence that leads to the standard error of a target's estimate."""
        if not self.information.value.is_diagonal():
            return "statistics.delta_method"
        return "statistics.error_of_estimate" if target.is_Symbol else "statistics.separate_delta_method"

    def is_interior(self, point: Point) -> bool:
        conditions = self.study.ranges.about(*self.unknowns)
        return all(substituted(strictly(condition), values_of(point)) is not sp.false for condition in conditions)

    def covariance(self, point: Point) -> sp.Matrix:
        """The inverse of the information at a point inside the parameters' range."""
        self.require_complete()
        information = self.information.value
        if not self.is_interior(point):
            raise Undefined("statistics.on_boundary")
        if (found := inverse(information.xreplace(values_of(point)))) is None:
            raise Undefined("statistics.singular_information")
        return found

    def standard_error(self, target: sp.Expr, point: Point) -> Worked:
        """The delta method's standard error of a function of the estimates, with the information taken at a point."""
        covariance, slopes = self.covariance(point), self.gradient(target)
        at_point, information = slopes.xreplace(values_of(point)), self.information.value
        if any(map(is_singular, at_point)):
            raise Undefined("statistics.not_smooth", target=target)
        if all(information[i, j] == 0 for i in range(information.rows) for j in range(i)):
            pairs = zip(slopes, information.diagonal(), strict=True)
            terms = [factored_fraction(slope**2 / entry) for slope, entry in pairs if slope != 0]
            written = added(formula_of(term, point) for term in terms).sqrt()
            # The root is taken first, while the signs of the parameters are still known.
            error = Worked(sp.sqrt(sp.Add(*terms)).xreplace(values_of(point)), written.write)
        else:
            general = GRADIENT_TRANSPOSED * INFORMATION**-1 * Name("g")
            error = named(general, (at_point.T * covariance * at_point)[0]).sqrt()
        if is_zero(error.value**2):
            raise Undefined("statistics.flat_target", target=target)
        return error


def _maximiser(
    problem: Problem, unknowns: Sequence[sp.Symbol], throughout: Set[sp.Symbol] = frozenset()
) -> Derived[dict[sp.Basic, sp.Basic]]:
    """The one point of greatest likelihood; for a general sample, its formula for the data that have one.

    The formula must hold `throughout` the ranges of some symbols.
    """
    found = maximum_likelihood(problem, unknowns)
    if any(proviso.free_symbols & throughout for proviso in found.value.atoms(sp.Rel)):
        raise Unsolved("statistics.no_single_estimate")
    whole, _ = formula_and_proviso(found.value)
    values = [formula_and_proviso(part)[0] for part in components_of(whole)]
    if len(values) != len(unknowns) or not all(isinstance(v, sp.Expr) and not v.has(sp.nan) for v in values):
        raise Unsolved("statistics.no_single_estimate")
    return Derived(dict(zip(unknowns, values, strict=True)), lambda: [found])
