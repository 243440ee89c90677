"""A derivation: a tree of rule applications, and the steps that it reads as."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from symprob.derivation.figures import Figure
from symprob.derivation.formula import Formula, Text, show, show_each
from symprob.exact.pickling import Immutable, State

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Chain:
    """`head = link = link ...`, which claims that the links are identically equal; the checker tests that."""

    head: Formula
    links: tuple[Formula, ...]


@dataclass(frozen=True)
class Grid:
    """A table. With `margins`, its last row and column are totals. `entries` are the probabilities that it shows."""

    header: tuple[Formula, ...]
    rows: tuple[tuple[Formula, ...], ...]
    margins: bool = False
    entries: tuple[Chain, ...] = field(default=(), compare=False, repr=False)


Line = Chain | Grid | Figure | Formula


class Role(Enum):
    """What a step does in its argument, for the code that selects, rewords or checks steps."""

    WORKING = auto()
    PREMISE = auto()  # only restates the model
    REMARK = auto()  # adds to the statement of the model, and is no part of the argument
    NOTATION = auto()  # gives a letter to a long quantity
    REFERENCE = auto()  # tabulates a law of the model, which one problem needs only once
    RECALLED = auto()  # quotes a fact, or what an earlier question has found
    STATED_FACT = auto()  # reads the answer off a fact
    STATED_FUNCTION = auto()  # quotes a generating function from the model, and so needs no family
    RESTRICTED_PRIOR = auto()  # cuts a prior down to the values that the model allows
    SUPPOSITION = auto()  # gives symbols values, at which alone the steps after it hold
    GIVEN_VALUES = auto()  # gives `variables` values, for the working up to the step that puts the variables back
    NULL_LAW = auto()  # gives a statistic's law, which holds only under the null hypothesis
    LIMIT_NULL_LAW = auto()  # gives such a law that is only approximate
    LIMIT_LAW = auto()  # gives a pivot's approximate law
    TRUE_LAW = auto()  # gives a law that holds only at the values where a power is wanted
    CRITICAL_REGION = auto()  # says which values of a statistic reject the null hypothesis
    POWER = auto()  # finds the probability of the critical region, which a Type II error can do without
    LIKELIHOOD = auto()  # finds the likelihood of the data, which the questions of one problem share
    EQUAL_PRIORS = auto()  # finds an estimate by comparing probabilities
    GIVEN_RANGE = auto()  # says `within` which range a given value is possible, which the answer repeats
    FROM_JOINT = auto()  # gets a conditional probability from a joint one
    SUCCESSIVE_RATIO = auto()  # finds a maximum without logarithms
    IDLE_DATA = auto()  # says that the data change nothing, which a question within another need not
    MONOTONE = auto()  # finds a maximum at an end, since the function only rises or only falls
    DERIVATIVE = auto()  # differentiates a function that has one formula
    STATIONARY_POINT = auto()  # only reads off the one zero of a derivative
    GREATEST_ENTRY = auto()  # picks out a mode, so that its reason is needed even if its line is known
    ONLY_VALUE = auto()  # finds a maximum in a range that is a single point
    TABLE_VALUE = auto()  # reads the digits of a tail from a table, so that its exact form is never shown
    MASS_FORMULA = auto()  # quotes the mass function of a law that has been named
    TERM_BY_TERM = auto()  # writes a short sum out
    TABLE_TOTAL = auto()  # totals a table, which the next step needs to have in view
    FAVOURABLE = auto()  # lists the `count` outcomes of an `event`, among `size` that are equally likely
    TO_BE_SOLVED = auto()  # states or rearranges equations, whose solution comes later
    ESTIMATOR = auto()  # writes an estimate as a random variable
    ANSWER = auto()  # states the value in the working's letters, and stands for the answer if it is the last step
    SUBSTITUTION = auto()  # puts a given value in the place of its variable
    NORMAL_EXAMPLE = auto()  # refutes a claim by jointly normal variables
    QUOTABLE = auto()  # works out numbers, each of which other working may have shown already
    LOOK_UP = auto()  # reads digits from a table, which an exact comparison does not need
    ASIDE = auto()  # remarks on a bound or an approximation, which a question within another need not
    SUMMARY = auto()  # only brings earlier results together, and so is idle if there is just one


@dataclass(frozen=True)
class Step:
    """One reason, as a catalogue key with its words, and the lines that follow from it.

    A `detail` is left out of a brief derivation.
    """

    rule: str
    lines: tuple[Line, ...] = ()
    words: dict[str, Formula] = field(default_factory=dict)
    detail: bool = False
    role: Role = Role.WORKING
    entries: tuple[Chain, ...] = field(default=(), compare=False, repr=False)
    """The entries of a matrix that it shows, under their names."""

    @property
    def content(self) -> Hashable:
        """What two steps share if they say the same."""
        return self.rule, self.lines, tuple(self.words.items())

    @property
    def formulas(self) -> Iterator[Formula]:
        """Every formula in its sentence and its lines."""
        yield from self.words.values()
        for line in self.lines:
            if isinstance(line, Chain):
                yield from (line.head, *line.links)
            elif isinstance(line, Grid):
                yield from (cell for cells in (line.header, *line.rows) for cell in cells)
            else:
                yield line if isinstance(line, Formula) else Text(repr(line))


@dataclass(frozen=True)
class Shortcut:
    """Another way to a value, for a reader who already has the result that is called `head`.

    `premise` finds that result. `working` goes on from it, and yields nothing unless it reaches the same value.
    If `head` only lists variables, the result is their posterior law, which `working` has to verify.
    """

    head: Formula
    premise: Callable[[], Any]
    working: Callable[[Any], Iterable["Step | Derived[Any]"]]
    quoted: Line | None = None
    """The result as it is recalled, if not as `head` with its exact value."""


@dataclass(frozen=True, eq=False)
class Derived(Immutable, Generic[T_co]):
    """A value and how it was reached. `working` runs only when steps are wanted, and yields steps and premises."""

    value: T_co
    working: Callable[[], Iterable["Step | Derived[Any]"]] = tuple
    shortcuts: Callable[[], Iterable[Shortcut]] = tuple

    @cached_property
    def parts(self) -> tuple["Step | Derived[Any]", ...]:
        """Its own steps, among the derivations of its premises."""
        return tuple(self.working())

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The steps in reading order; one that was already said is not repeated."""
        steps: dict[object, Step] = {}
        for found in self._steps_depth_first(set()):
            steps.setdefault(found.content, found)
        return tuple(steps.values())

    def pickled_state(self) -> State:
        return {"value": self.value, "working": partial(tuple, self.steps)}

    def then(self, value: T, last: Callable[[], Step]) -> "Derived[T]":
        """Another value, which one more step reaches from this one."""
        return Derived(value, lambda: [self, last()])

    def without(self, *roles: Role) -> "Derived[T_co]":
        """The same derivation, less the steps that have these roles."""
        if not any(said.role in roles for said in self.steps):
            return self
        parts = (part.without(*roles) if isinstance(part, Derived) else part for part in self.parts)
        return derived_by(self.value, [part for part in parts if isinstance(part, Derived) or part.role not in roles])

    def _steps_depth_first(self, seen: set["Derived[Any]"]) -> Iterator[Step]:
        seen.add(self)
        for part in self.parts:
            if isinstance(part, Step):
                yield part
            elif part not in seen:
                yield from part._steps_depth_first(seen)


@dataclass(frozen=True)
class Estimates:
    """The value of a premise that finds maximum likelihood estimates, which an earlier question may have asked for."""

    lines: tuple[Chain, ...]


def step(rule: str, /, *lines: Line, detail: bool = False, role: Role = Role.WORKING, **words: Any) -> Step:
    """A step whose sentence is `rule` in the catalogue, filled with `words`."""
    return Step(rule, lines, {name: show(word) for name, word in words.items()}, detail, role)


def derived_by(value: T, parts: Sequence[Step | Derived[Any]]) -> Derived[T]:
    """A value with steps that are at hand and serve only to reach it, so that recalling it spares them all."""
    return Derived(value, partial(tuple, parts))


def therefore(line: Line) -> Step:
    """The step that only states the conclusion."""
    return step("rules.therefore", line, role=Role.SUMMARY)


def chain(head: Any, *links: Any) -> Chain:
    """`head = link = link ...`. A link that prints like the one before it is dropped when printed."""
    return Chain(show(head), show_each(links))


def grid(header: Iterable[Any], rows: Iterable[Iterable[Any]], *, margins: bool = False) -> Grid:
    return Grid(show_each(header), tuple(map(show_each, rows)), margins)
