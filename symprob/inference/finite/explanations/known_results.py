"""A probability or a table that the engine has found, with the means that every explanation of it uses."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Logic, Name, Spelling, abridged, name_of
from symprob.derivation.steps import Derived, Role, Step, chain, derived_by, step
from symprob.exact.logic import all_of, negation
from symprob.inference.finite.engine.joint_weights import JointWeights
from symprob.inference.finite.engine.native_values import ValueComparer, to_native, to_sympy
from symprob.inference.finite.explanations.abridging import joint_table_grid, written_terms
from symprob.inference.finite.explanations.agreement import confirm_result, unless_inapplicable
from symprob.inference.finite.expression_forms import event_of_values, in_model_order
from symprob.inference.finite.joint_tables import event_probability, joint_table
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import JointTable, Outcome
from symprob.model.problem import Problem
from symprob.thresholds import finite as thresholds

Steps = list[Step | Derived[Any]]
Working = Iterator[Step | Derived[Any]]
Entry = Callable[[Outcome], object]
"""How an explanation computes the probability of one joint value: as a number, or as a formula."""


@dataclass(frozen=True)
class KnownResult:
    """A result to be explained. `depth` counts the explanations that it is a premise of; `explain` finds its own."""

    problem: Problem
    depth: int
    explain: Callable[["KnownProbability"], Steps]

    def subquestion(self, event: sp.Basic, problem: Problem | None = None) -> "KnownProbability":
        """The probability of another event, as a premise."""
        problem = with_parts_in_order(problem or self.problem, event)
        return KnownProbability(
            problem, self.depth + 1, self.explain, event, event_probability(problem, event, thresholds.PREMISE_EFFORT)
        )

    def with_condition(self, event: sp.Basic) -> "KnownProbability":
        """The probability that an event and the problem's condition both hold, as a premise."""
        problem, free = self.problem, self.problem.unconditioned
        joint = all_of([event, problem.condition])
        if joint not in (event, problem.condition):
            free = with_name(free, joint, Logic("comma", (problem.show(event), problem.show(problem.condition))))
        return self.subquestion(joint, free)

    def cheap_probability(self, event: sp.Basic) -> sp.Expr:
        """The probability of an event that the working leaves out, or `nan` if that would cost too much."""
        with unless_inapplicable():
            return event_probability(self.problem, event, thresholds.RECOUNT_EFFORT)
        return sp.nan

    def by_complement(self, event: sp.Basic) -> sp.Expr:
        """The result of an explanation that only describes the engine's method: that method on the opposite event."""
        return 1 - self.cheap_probability(negation(event))


@dataclass(frozen=True)
class KnownProbability(KnownResult):
    """An event, and the engine's value for its probability. Only `final_step` may read the value it explains."""

    event: sp.Basic
    value: sp.Expr

    @property
    def head(self) -> Formula:
        return self.problem.head("P", self.event)

    @property
    def is_named(self) -> bool:
        """Whether the user has defined a name for the event, so that the model does not state its probability."""
        written = self.problem.show(self.event)
        return isinstance(written, Spelling) and written.definition is not None

    @property
    def event_in_words(self) -> Formula:
        return self.in_words(self.event)

    def in_words(self, event: sp.Basic) -> Formula:
        """An event for a sentence, in which a comma would not read as "and"."""
        first, *others = _between_commas(self.problem.show(event))
        return Logic("and", (first, *others)) if others else first

    def steps(self) -> Steps:
        """The explanation of a premise: the further it is from the user's question, the shorter it has to be."""
        deepest = len(thresholds.MOST_PREMISE_STEPS)
        if self.depth > deepest:
            return []
        premise = derived_by(self.value, self.explain(self))
        if len(premise.steps) > thresholds.MOST_PREMISE_STEPS[self.depth - 1]:
            premise = derived_by(self.value, self.explain(replace(self, depth=deepest + 1)))
        return [premise] if premise.steps else []

    def final_step(self, rule: str, /, *links: object, result: object = None, **words: Any) -> Step:
        """The step from these links to the value, which the last link must equal; or `result`, if that is abridged."""
        confirm_result(self.problem, self.head, links[-1] if result is None else result, self.value)
        return step(rule, chain(self.head, *links, self.value), **words)


@dataclass(frozen=True)
class KnownTable(KnownResult):
    """Quantities, and the engine's joint table of them."""

    quantities: Sequence[sp.Basic]
    table: JointWeights

    def final_step(self, rule: str, entry: Entry | None = None, /, **words: Any) -> Step:
        """The step that gives the table, which must agree with `entry`; without one, its first entry is recounted."""
        keys = list(self.table.weights)
        for key in written_terms(keys, thresholds.MOST_ROWS_WRITTEN) if entry else keys[:1]:
            values = tuple(map(to_sympy, key))
            event = event_of_values(self.quantities, values)
            result = entry(values) if entry else self.by_complement(event)
            confirm_result(
                self.problem, self.problem.head("P", event), result, self.table.chance(self.table.weights[key])
            )
        return step(rule, joint_table_grid(self.problem, self.quantities, self.table), **words)

    def marginal_entry(self, columns: Sequence[sp.Basic], rows: Collection[tuple[Outcome, sp.Expr]]) -> Entry:
        """Each entry as the total of the rows that have its values, in a table that has more columns."""
        places, judge = list(map(columns.index, self.quantities)), ValueComparer(self.problem.ranges)

        def fits(row: Outcome, values: Outcome) -> bool:
            return all(
                judge.holds(to_native(row[at]), "==", to_native(v)) for at, v in zip(places, values, strict=True)
            )

        return lambda values: sp.Add(*(probability for row, probability in rows if fits(row, values)))


def _between_commas(event: Formula) -> list[Formula]:
    if isinstance(event, Logic) and event.connective == "comma":
        return [part for operand in event.operands for part in _between_commas(operand)]
    return [event]


def uses_joint_probability(steps: Steps) -> bool:
    """Whether the steps get a conditional probability from a joint one, and so cannot be used to find a joint one."""
    return any(said.role is Role.FROM_JOINT for said in derived_by(None, steps).steps)


def with_name(problem: Problem, expression: sp.Basic, written: Formula) -> Problem:
    """The problem with a way to write the expression, unless it has one."""
    return replace(problem, names={expression: written, **problem.names})


def in_written_order(problem: Problem, events: Sequence[sp.Basic]) -> list[sp.Basic]:
    """The events in the model's order or, if they all have letters, in that of the alphabet."""
    ordered = in_model_order(events)
    letters = {event: name.name for event in ordered if (name := name_of(problem.show(event))) and len(name.name) == 1}
    return sorted(letters, key=letters.__getitem__) if letters.keys() == set(ordered) else [*dict.fromkeys(ordered)]


def _is_complement_of_name(event: Formula) -> bool:
    return isinstance(event, Logic) and event.connective == "not" and name_of(event.operands[0]) is not None


def with_parts_in_order(problem: Problem, event: sp.Basic) -> Problem:
    """The problem with the event written in the model's order. Statements are joined by commas, but names by ∩."""
    if not isinstance(event, sp.And | sp.Or) or event in problem.names:
        return problem
    parts = abridged(map(problem.show, in_written_order(problem, event.args)), 4)
    are_names = all(name_of(part) or _is_complement_of_name(part) for part in parts)
    if isinstance(event, sp.Or):
        return with_name(problem, event, Logic("or", parts))
    return with_name(problem, event, Logic("and" if are_names else "comma", parts))


def free_letter(problem: Problem, letters: str, *expressions: sp.Basic) -> Name:
    """A letter that is neither a name nor a label in the model of the expressions."""
    labels = {label.name for variable in problem.variables(*expressions) for label in variable.labels}
    return Name(unused_letter(problem, expressions, "".join(letter for letter in letters if letter not in labels)))


def given_first(problem: Problem, event: sp.Basic) -> Problem:
    """The problem with one more event given, which is written before the others."""
    narrower = problem.given(event)
    if problem.condition is sp.true or narrower.condition in (problem.condition, event):
        return narrower
    return with_name(
        narrower, narrower.condition, Logic("comma", (problem.show(event), problem.show(problem.condition)))
    )


def small_table(problem: Problem, quantities: Sequence[sp.Basic], most: int) -> JointTable:
    """A joint table as a premise; `Unsolved` if it is costly or has more than `most` rows."""
    return joint_table(problem, quantities, thresholds.PREMISE_EFFORT, most)
