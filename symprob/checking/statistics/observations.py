"""The data of an interval or a test in floating point, and the parameters at which a null hypothesis holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symprob.checking.estimators.numeric_likelihood import parameters_of
from symprob.checking.floats.arrays import Array, ArrayEvaluator, float_rows, float_value
from symprob.errors import Unsolved
from symprob.exact.logic import all_of, conjuncts, strictly
from symprob.families import without_formula
from symprob.families.copies import Copies
from symprob.families.whole_line import Normal
from symprob.model.data.samples import Sample
from symprob.model.observed_values import observed_values
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw
from symprob.thresholds.checking import NULL_SEARCH_STEPS


def cannot_check() -> Unsolved:
    return Unsolved("checking.no_method")


def finite(values: Array) -> Array:
    """The values, which must be finite: LAPACK prints a complaint about any others."""
    if not np.all(np.isfinite(values)):
        raise cannot_check()
    return values


@dataclass(frozen=True)
class Observations:
    """The samples that bear on some gaps, and the parameters of their laws."""

    problem: Problem
    parameters: Sequence[sp.Symbol]

    @cached_property
    def rows(self) -> list[tuple[Any, Array, Array]]:
        """Each sample's law, values and counts."""
        samples = self.problem.samples
        if any(sample.censored or sample.variable.law.dimension > 1 or sample.variable.labels for sample in samples):
            raise cannot_check()
        tables = ((sample.variable.law, float_rows(sample.counts)) for sample in samples)
        return [(law, table[:, 0], table[:, 1]) for law, table in tables]

    def at(self, expressions: Sequence[sp.Basic], point: Array) -> Array:
        columns = ArrayEvaluator.of_rows(self.parameters, point[None])
        return np.array([np.ravel(columns(expression))[0] for expression in expressions], dtype=float)

    def slopes(self, expressions: Sequence[sp.Basic], point: Array) -> Array:
        """The Jacobian, with a row for each expression."""
        return finite(np.array([self.at([part.diff(x) for x in self.parameters], point) for part in expressions]))

    @cached_property
    def validity(self) -> sp.Basic:
        conditions = (c for c in self.problem.ranges.conditions if c.free_symbols <= set(self.parameters))
        required = (part for sample in self.problem.samples for part in conjuncts(sample.variable.law.requirement()))
        return all_of(map(strictly, (*conditions, *required)))

    def is_inside(self, point: Array) -> bool:
        """Whether the point lies clear of the ends of the parameters' range."""
        nudges = np.diag(1e-7 * np.abs(point) + 1e-10)
        return bool(
            np.all(ArrayEvaluator.of_rows(self.parameters, np.r_[point + nudges, point - nudges])(self.validity))
        )

    def starts(self) -> Array:
        """Some points in the range."""
        points = self.problem.ranges.points(self.parameters, 6)
        found = [
            row for row in float_rows([point[x] for x in self.parameters] for point in points) if self.is_inside(row)
        ]
        if not found:
            raise cannot_check()
        return np.array(found)

    def null_point(self, gaps: Sequence[sp.Expr], start: Array) -> Array:
        """A point at which the gaps are zero, by Newton's method."""

        def move(point: Array) -> Array:
            return -np.linalg.pinv(self.slopes(gaps, point)) @ self.at(gaps, point)

        return self.settled(start, move, lambda point: -np.abs(self.at(gaps, point)).max())

    def settled(self, point: Array, move: Callable[[Array], Array], merit: Callable[[Array], float]) -> Array:
        """The point at which the moves die away. Each is halved until it stays in range and loses no merit."""
        for _ in range(NULL_SEARCH_STEPS):
            step, height = move(point), merit(point)
            if np.all(np.abs(step) <= 1e-7 * np.abs(point) + 1e-13) and self.is_inside(point + step):
                return point + step
            trials = (point + step / 2**halvings for halvings in range(NULL_SEARCH_STEPS))
            point = next((p for p in trials if self.is_inside(p) and merit(p) >= height - 1e-12 * abs(height)), None)
            if point is None:
                break
        raise Unsolved("checking.unsettled")


def observations_on(problem: Problem, symbols: set[sp.Symbol], declared: Sequence[Variable] = ()) -> Observations:
    """The samples and single values that are linked to these symbols. Declared variables get values of no account."""
    seen, rest = observed_values(problem.condition)
    singles = [Sample(v, v.written, ((value, sp.S.One),)) for v, value in seen.items()]
    samples = [*problem.samples, *singles, *(_arbitrary_sample(v, place) for place, v in enumerate(declared))]
    if rest or any(sample.variable.parents for sample in samples) or any(v.siblings[1:] for v in (*seen, *declared)):
        raise cannot_check()
    linked: list[Sample] = []
    while len(found := [sample for sample in samples if sample.variable.law.free_symbols & symbols]) > len(linked):
        linked, symbols = found, symbols.union(*(sample.variable.law.free_symbols for sample in found))
    own = replace(problem, condition=sp.true, samples=tuple(map(_as_normal, linked)))
    return Observations(own, parameters_of(own))


def _as_normal(sample: Sample) -> Sample:
    """The sample, with a normal law in the place of one that has only moments: the z statistic is the same."""
    law = sample.variable.law
    if not isinstance(law, without_formula.Any):
        return sample
    variance = sp.Symbol(f"variance {law.identity}", positive=True) if law.variance() is None else law.variance()
    (term,) = draw(Normal.of(law.mean(), sp.sqrt(variance)), [(sample.variable.stem, sample.variable.index)])
    return replace(sample, variable=term)


def as_general_samples(declared: Sequence[Variable], value: sp.Basic) -> tuple[tuple[Sample, ...], sp.Basic] | None:
    """Sequences of like terms as samples in letters, and a formula in those letters; None for other variables."""
    samples = []
    for stem, (first, *others) in sp.sift(declared, lambda variable: variable.stem).items():
        if first.parents or any(term.law != first.law for term in others) or (first.index and not others):
            return None
        law, size = (first.law.law, first.law.length) if isinstance(first.law, Copies) else (first.law, len(others) + 1)
        (term,) = draw(law, [(stem, None)])
        samples.append(Sample(term, term.written, size=sp.S(size)))
        value = value.xreplace({sp.Symbol(stem, real=True): samples[-1].observations[0][1]}) if size == 1 else value
        for suffix in ("", "_sorted"):
            capital, small = (sp.IndexedBase(name + suffix, real=True) for name in (stem, samples[-1].letters[0]))
            value = value.xreplace({capital: small})
    return tuple(samples), value


def _arbitrary_sample(variable: Variable, place: int) -> Sample:
    law, size = (variable.law.law, variable.law.length) if isinstance(variable.law, Copies) else (variable.law, 1)
    (term,) = draw(law, [(variable.stem, variable.index)])
    value = sp.Rational(f"{2 + np.sin(place * place):.3f}")
    counts = ((value, sp.S.One), (value + 1, sp.S(size) - 1))
    return Sample(term, term.written, counts if float_value(counts[1][1]) else counts[:1])
