"""The questions about probabilities and laws that the solvers have methods for."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import sympy as sp

from symprob.derivation.formula import Formula, applied, joined_by, listed, relation, rounded_decimal
from symprob.derivation.steps import Derived, Role, Step, chain, step
from symprob.errors import Invalid
from symprob.exact.constants import is_number
from symprob.exact.logic import all_equal, all_of, compare
from symprob.families.distribution import Distribution
from symprob.model.problem import Problem
from symprob.model.quantities import join_events, quantity
from symprob.model.question import Arguments, Question, read_number, read_point
from symprob.model.sequences.series import Series

Outcome = tuple[sp.Basic, ...]
"""One value for each of several quantities."""
JointTable = dict[Outcome, sp.Expr]
_UNIT_INTERVAL = (sp.S.Zero, sp.S.One)


class EventQuestion(Question[sp.Expr]):
    """A question whose answer is the probability of an event."""

    possible = _UNIT_INTERVAL
    grows_with_event: ClassVar[bool] = False
    """Whether the answer is no less for a larger event."""

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        if cls.joint or cls.point_count:
            return super().read(*values)
        if not values:
            raise Invalid("inference.no_target")
        return [join_events("comma", values)], []

    @property
    def event(self) -> sp.Basic:
        return self.targets[0]


class ProbabilityOf(EventQuestion):
    """The probability of an event."""

    name = "P"
    grows_with_event = True


class CdfOf(EventQuestion):
    """The distribution function F(x) = P(X ≤ x), at a number or a symbol."""

    name, letter, point_count = "cdf", "F", 1
    grows_with_event = True

    @property
    def event(self) -> sp.Basic:
        return compare(self.targets[0], "<=", self.points[0])

    def definition(self, problem: Problem) -> Derived[sp.Expr]:
        asked = ProbabilityOf(self.event)
        found = problem.solve(asked)
        return found.then(
            found.value, lambda: step("inference.cdf", chain(self.head(problem), asked.head(problem), found.value))
        )


class MassOf(EventQuestion):
    """The joint mass function of integer quantities, at integer symbols, right on all the integers."""

    name, joint = "P", True

    @property
    def event(self) -> sp.Basic:
        return all_equal(self.targets, self.points)

    @classmethod
    def written(cls, targets: Sequence[Any], points: Sequence[Any], given: Any) -> Formula:
        equations = [relation(target, "=", point) for target, point in zip(targets, points, strict=True)]
        return applied(cls.name, joined_by("comma", equations), given=given)


class DensityOf(Question[sp.Expr]):
    """The joint density, at numbers or as a function of symbols that is right everywhere."""

    name = "pdf"
    letter = "f"
    joint = True
    possible = (sp.S.Zero, sp.oo)

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        targets, points = (part if isinstance(part, tuple) else (part,) for part in values)
        if len(targets) != len(points):
            raise Invalid("model.lengths", first=len(targets), second=len(points))
        return [read_number(target) for target in targets], [read_point(point) for point in points]


class QuantileOf(Question[sp.Expr]):
    """The least x at which the distribution function reaches a level."""

    name, notation = "quantile", "inverse"
    noun = "render.the_quantile"
    point_count = 1
    located = True

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        level = quantity(values[-1])
        if level.is_random or all_of([compare(0, "<", level.number), compare(level.number, "<=", 1)]) is sp.false:
            raise Invalid("inference.level", level=level.written)
        return super().read(*values)


class EntropyOf(Question[sp.Expr]):
    """The joint entropy, in nats."""

    name, joint = "entropy", True


class TableOf(Question[JointTable]):
    """The joint probabilities of quantities with finitely many values, in order and without zeros."""

    name = "pmf"
    noun = "render.the_pmf"
    joint = True
    numeric = False


class DistributionOf(Question[Distribution]):
    """The joint law: a named family where there is one, else a `Table`, `Mass`, `Density` or `CDF`."""

    name = "distribution"
    noun = "render.the_distribution"
    joint = True
    numeric = False


class LikeliestOutcomes(Question[list[Outcome]]):
    """The most probable joint values of discrete quantities."""

    name, joint, numeric = "modes", True, False

    def definition(self, problem: Problem) -> Derived[list[Outcome]] | None:
        found = problem.solve(TableOf(*self.targets))
        for greatest in found.value.values():
            signs = {outcome: problem.ranges.sign(chance - greatest) for outcome, chance in found.value.items()}
            if set(signs.values()) <= {-1, 0}:
                break
        else:
            return None
        best = [outcome for outcome, sign in signs.items() if sign == 0]
        shown = [problem.show(target) for target in self.targets]
        events = [listed(relation(name, "=", x) for name, x in zip(shown, outcome, strict=True)) for outcome in best]

        def working() -> Iterator[Step | Derived[Any]]:
            # Bayes' table already ends in a column of the posterior probabilities.
            is_repeated = bool(problem.supposed) and all(said.role is Role.REFERENCE for said in found.steps)
            digits = [rounded_decimal(greatest, 4)] if is_number(greatest) and not greatest.is_Rational else []
            yield from [] if is_repeated else [found]
            lines = (chain(problem.head("P", each), greatest, *digits) for each in events)
            yield step("finite.greatest_entry", *lines, role=Role.GREATEST_ENTRY)

        return Derived(best, working)


class IndependenceOf(Question[sp.Basic]):
    """Whether quantities, or events, are mutually independent: true, false, or the condition on the symbols."""

    name, joint, numeric = "independent", True, False

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        parts = [quantity(term) for value in values for term in (value if isinstance(value, Series) else [value])]
        if len(parts) < 2:
            raise Invalid("inference.independent_of_what")
        return parts, []


class ValueOf(Question[sp.Basic]):
    """The value of an expression in unknown constants and unanswered questions."""

    name = "value"
