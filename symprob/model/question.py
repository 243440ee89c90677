"""What can be asked about random quantities: each kind of question is a subclass of `Question`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

import sympy as sp

from symprob.derivation.formula import Formula, Name, QuestionNotation, applied, listed, show
from symprob.derivation.steps import Derived
from symprob.errors import Invalid
from symprob.exact.constants import is_clearly_below
from symprob.model.problem import Problem
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequences.series import Series
from symprob.model.variables import variables_in

T = TypeVar("T")
Arguments = tuple[list[Quantity], list[Quantity]]
"""A question's targets and points as the user wrote them."""


@dataclass(frozen=True, init=False)
class Question(Generic[T]):
    """A question about some quantities, its `targets`, whose answer is a T. `points` are its constant arguments."""

    targets: tuple[sp.Basic, ...]
    points: tuple[sp.Basic, ...]

    name: ClassVar[str]
    """What a worksheet calls it."""
    letter: ClassVar[str] = ""
    """The f of f_X(x), if books write it so."""
    symbol: ClassVar[str] = ""
    """The L of L(θ), if books state its answer so."""
    notation: ClassVar[QuestionNotation] = ""
    noun: ClassVar[str] = ""
    """The sentence that names it, if it is not asked as a formula."""
    is_of_estimator: ClassVar[bool] = False
    """Whether its noun names an estimator and what that estimates."""
    verdicts: ClassVar[tuple[str, ...]] = ()
    """For a claim about a statistic and a target: the sentences that ask, affirm, deny and qualify it."""
    conclusion: ClassVar[str] = ""
    """The sentence that states its answer, if an equation would not."""
    point_count: ClassVar[int] = 0
    joint: ClassVar[bool] = False
    """Whether it takes any number of targets."""
    numeric: ClassVar[bool] = True
    """Whether its answer is a number or a formula, which can be in pieces and can stand in a fact."""
    located: ClassVar[bool] = False
    """Whether its answer is a place that is found by comparing probabilities, and not the end of a calculation."""
    stated_where_finite: ClassVar[bool] = False
    """Whether books give only its finite formula and the range of that, as for a generating function."""
    is_signed_mean: ClassVar[bool] = False
    """Whether it is defined as a mean of terms with either sign, so that both parts may diverge."""
    possible: ClassVar[tuple[sp.Expr, sp.Expr]] = (-sp.oo, sp.oo)
    """The least and the greatest answer that any model can give."""

    def __init__(self, *targets: sp.Basic, at: Sequence[sp.Basic] = ()) -> None:
        object.__setattr__(self, "targets", targets)
        object.__setattr__(self, "points", tuple(at))

    @classmethod
    def read(cls, *values: Any) -> Arguments:
        """The user's arguments, or the error that says what is wrong with them."""
        if cls.joint:
            return read_targets(values), []
        count = len(values) - cls.point_count
        return [read_number(value) for value in values[:count]], [read_point(value) for value in values[count:]]

    @classmethod
    def written(cls, targets: Sequence[Any], points: Sequence[Any], given: Any) -> Formula:
        """The question as a formula."""
        if cls.letter:
            return applied(Name(cls.letter, listed(targets)), *points, given=given)
        return applied(Name(cls.name, notation=cls.notation), *targets, *points, given=given)

    @classmethod
    def impossible_part(cls, value: sp.Basic) -> sp.Expr | None:
        """A number in an answer that certainly lies outside what is `possible`. A table's entries are probabilities."""
        parts, (least, greatest) = value.args[:2] if isinstance(value, sp.Interval) else [value], cls.possible
        if isinstance(value, sp.Dict):
            parts, least, greatest = value.values(), sp.S.Zero, sp.S.One
        # A stated integral would take long to enclose, and its integrand is proved not to be negative.
        numbers = (part for part in parts if part.is_number and not part.has(sp.Integral, sp.Sum))
        return next((x for x in numbers if is_clearly_below(x, least) or is_clearly_below(greatest, x)), None)

    def head(self, problem: Problem) -> Formula:
        """The question as the left side of a line of working."""
        targets, points = ([*map(problem.show, parts)] for parts in (self.targets, self.points))
        return self.written(targets, points, problem.evidence)

    def definition(self, problem: Problem) -> Derived[T] | None:
        """The answer from those of simpler questions, which is used where no rule applies."""
        return None

    @property
    def parts(self) -> tuple[sp.Basic, ...]:
        return (*self.targets, *self.points)

    def with_parts(self, parts: Sequence[sp.Basic]) -> Self:
        """The same question about other targets and points."""
        count = len(self.targets)
        return type(self)(*parts[:count], at=parts[count:])


def read_number(value: Any) -> Quantity:
    """A numeric quantity; an event stands for its indicator."""
    part = quantity(value)
    return Quantity(part.number, part.written, part.domain)


def read_point(value: Any) -> Quantity:
    """A constant."""
    point = read_number(value)
    if variables_in(point.expression):
        raise Invalid("inference.random_point", point=show(value))
    return point


def read_targets(values: Sequence[Any]) -> list[Quantity]:
    """Quantities that may take labels; a sequence stands for its terms, and an event for its indicator."""
    parts = [term for value in values for term in (value if isinstance(value, Series | tuple) else [value])]
    if not parts:
        raise Invalid("inference.no_target")
    return [part if isinstance(part.expression, sp.Expr) else read_number(part) for part in map(quantity, parts)]
