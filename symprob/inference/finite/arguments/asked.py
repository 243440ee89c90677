"""An event whose probability is known and is to be explained."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.relational import Relational

from symprob.derivation.formula import Formula, Logic, Name, abridged, show, total
from symprob.derivation.steps import Derived, Step, chain, step
from symprob.errors import SymprobError
from symprob.exact.logic import all_of, compare, is_condition, negation
from symprob.inference.finite.engine.values import Undecided
from symprob.inference.finite.measures import Chances, chance, chances
from symprob.inference.finite.terms import in_order
from symprob.inference.rules.closure import fresh_stem
from symprob.model.problem import Problem
from symprob.model.variables import variables_in

EFFORT = 0.04
"""The share of a question's work that any one number in its working may take."""
FAILURES = (SymprobError, Undecided, ZeroDivisionError)
"""An argument that meets one of these does not apply. sympy raises the last where a case makes a modulus 0."""
_MOST_STEPS = (0, 8, 4, 2)

Steps = list[Step]
Working = Iterator[Step | Derived[Any]]


@dataclass(frozen=True)
class Asked:
    """`depth` counts the arguments that this one serves, and `explain` finds the argument for a smaller question."""

    problem: Problem
    event: sp.Basic
    value: sp.Expr
    depth: int
    explain: Callable[["Asked"], Steps]

    @property
    def head(self) -> Formula:
        return self.problem.head("P", self.event)

    def about(self, event: sp.Basic, problem: Problem | None = None) -> "Asked":
        """A smaller question."""
        problem = problem or self.problem
        if isinstance(event, sp.And | sp.Or) and event not in problem.names:
            parts = abridged(map(problem.show, in_order(event.args)), 4)
            problem = naming(problem, event, Logic("comma" if isinstance(event, sp.And) else "or", parts))
        return Asked(problem, event, chance(problem, event, EFFORT), self.depth + 1, self.explain)

    def steps(self) -> Steps:
        """The argument for a smaller question: the further it is from the user's, the shorter it has to be."""
        if self.depth >= len(_MOST_STEPS):
            return []
        steps = self.explain(self)
        return steps if len(steps) <= _MOST_STEPS[self.depth] else self.explain(replace(self, depth=len(_MOST_STEPS)))

    def ending(self, rule: str, /, *links: object, **words: Any) -> Step:
        """The step that leads through these links to the value."""
        return step(rule, chain(self.head, *links, self.value), **words)


def circular(steps: Steps) -> bool:
    """Whether the steps get a conditional probability from a joint one, and so cannot be used to find a joint one."""
    return any(said.rule == "finite.conditional" for said in steps)


def naming(problem: Problem, expression: sp.Basic, written: Formula) -> Problem:
    return replace(problem, names={expression: written, **problem.names})


def free_letter(problem: Problem, letters: str, *expressions: sp.Basic) -> Name:
    """A letter that is neither a name nor a label in the model of the expressions."""
    labels = {label.name for variable in problem.variables(*expressions) for label in variable.labels}
    return Name(fresh_stem(problem, expressions, "".join(letter for letter in letters if letter not in labels)))


def given(problem: Problem, event: sp.Basic) -> Problem:
    """The problem with one more event given, which is written before the others."""
    narrower = problem.given(event)
    if problem.condition is sp.true or narrower.condition in (problem.condition, event):
        return narrower
    return naming(narrower, narrower.condition, Logic("comma", (problem.show(event), problem.show(problem.condition))))


def taking(quantities: Sequence[sp.Basic], values: Iterable[sp.Basic]) -> sp.Basic:
    """The event that the quantities take these values."""
    return all_of(
        (quantity if value else negation(quantity)) if is_condition(quantity) else compare(quantity, "==", value)
        for quantity, value in zip(quantities, values, strict=True)
    )


def small_table(problem: Problem, quantities: Sequence[sp.Basic], most: int) -> Chances:
    return chances(problem, quantities, EFFORT, most)


def subjects(event: sp.Basic) -> list[sp.Basic]:
    """The random quantities that the event compares."""
    if isinstance(event, Relational):
        return [side for side in event.args if variables_in(side)]
    return list(dict.fromkeys(subject for part in event.args for subject in subjects(part)))


def added(terms: Sequence[object], most: int = 8, write: Callable[..., object] = show) -> Formula:
    """The sum of the terms as `write` shows them, with the middle of a long one left out."""
    if len(terms) <= most:
        return total(map(write, terms))
    return total(abridged([*map(write, terms[:3]), *[0] * most, write(terms[-1])], 6))
