"""The results that facts and earlier questions have established, and an argument that does not derive them again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Applied, Formula, Name, Relation, Spelling, Value, show
from symprob.derivation.steps import Chain, Derived, Grid, Line, Role, Step, chain, step
from symprob.exact.logic import INEQUALITIES, negation
from symprob.model.facts import Query, Unknown
from symprob.model.problem import Claim
from symprob.render.text import inline

GIVEN = 0
"""Stands in the place of a question's number for a fact that the problem states."""

_ARGUMENT = sp.Dummy("argument")


@dataclass(frozen=True)
class Recalled:
    """A result of question `number`, in the place of the steps that would derive it."""

    line: Line
    number: int

    @property
    def said(self) -> Step:
        return recalling_step([self.line], self.number)


def recalling_step(lines: Iterable[Line], number: int) -> Step:
    """The step that quotes results of an earlier question, or facts."""
    if number == GIVEN:
        return step("render.fact", *lines, role=Role.RECALLED)
    return step("render.as_before", *lines, role=Role.RECALLED, number=number)


class EarlierResults:
    """Values such as P(A), E(X) or F(x), each with the question that first showed it.

    A result is recalled only if both its name and its value agree, so a recalled line is as true as a derived one.
    """

    def __init__(self) -> None:
        # By value, since names are compared as printed, which is slower.
        self._found: defaultdict[sp.Basic, list[tuple[Applied, int]]] = defaultdict(list)

    def add_facts(self, answer: Answer) -> None:
        """Take note of the facts from which the answer's unknown constants were found."""
        if not isinstance(claim := answer.claim, Claim):
            return
        for fact in claim.met:
            if isinstance(fact, sp.Eq) and isinstance(query := fact.lhs, Query):
                head = query.question.head(claim.problem.unconditioned.given(query.condition))
                self._add(chain(head, fact.rhs), GIVEN)

    def add_question(self, answer: Answer, steps: Iterable[Step], number: int) -> None:
        """Take note of an answer, and of what its steps have worked out or tabulated."""
        if isinstance(answer.derived.value, sp.Expr):
            self._add(chain(answer.head, answer.derived.value), number)
        for line in (line for said in steps for line in said.lines):
            if (result := _as_chain(line)) and _is_worked_out(result):
                self._add(result, number)
            for entry in line.entries if isinstance(line, Grid) else ():
                self._add(entry, number)

    def argument(self, derived: Derived[Any], seen: set[Derived[Any]]) -> Iterator[Step | Recalled]:
        """The steps of a derivation, less those of the premises that are established or `seen` already."""
        seen.add(derived)
        conclusion = _conclusion(derived) if self._found else None
        if conclusion is not None and (shortcut := self._shortcut(conclusion)):
            yield from shortcut
            return
        for part in derived.parts:
            if isinstance(part, Step):
                yield part
            elif part not in seen:
                yield from self.argument(part, seen)

    def _shortcut(self, conclusion: Chain | Grid) -> list[Step | Recalled]:
        """The conclusion recalled, or found from its complement; nothing if neither is established."""
        if isinstance(conclusion, Grid):
            numbers = set(map(self._number, conclusion.entries))
            known = [number for number in numbers if number is not None]
            return [Recalled(conclusion, max(known))] if known and None not in numbers else []
        if (number := self._number(conclusion)) is not None:
            return [Recalled(conclusion, number)]
        for opposite in _complements(conclusion):
            if (number := self._number(opposite)) is not None:
                links = show(1) - opposite.head, show(1) - opposite.links[0], *conclusion.links
                return [Recalled(opposite, number), step("facts.complement", chain(conclusion.head, *links))]
        return []

    def _add(self, result: Chain, number: int) -> None:
        match result.head, result.links[-1]:
            # A value in unknown constants is only a step towards finding them.
            case Applied() as head, Value(value) if not value.has(Unknown):
                self._found[_at_any_argument(head, value)].append((head, number))

    def _number(self, result: Chain) -> int | None:
        """The first question that has this result."""
        if not isinstance(head := result.head, Applied) or not isinstance(value := result.links[-1], Value):
            return None
        found = self._found.get(_at_any_argument(head, value.value), ())
        return next((number for other, number in found if _name(other) == _name(head)), None)


def _argument_of_function(head: Applied) -> sp.Symbol | None:
    """The letter x of F_X(x), which any other letter could replace."""
    match head:
        case Applied(Name(index=Formula()), (Value(sp.Symbol() as letter),), None):
            return letter
    return None


def _at_any_argument(head: Applied, value: sp.Basic) -> sp.Basic:
    letter = _argument_of_function(head)
    return value if letter is None else value.xreplace({letter: _ARGUMENT})


def _name(head: Applied) -> str:
    return inline(head if _argument_of_function(head) is None else head.name, whole=True)


def _as_chain(line: Line) -> Chain | None:
    if isinstance(line, Relation) and set(line.signs) == {"="}:
        return Chain(line.sides[0], line.sides[1:])
    return line if isinstance(line, Chain) and line.links else None


def _is_worked_out(result: Chain) -> bool:
    """Whether a line shows a calculation, or brings cases together, and does not just quote a value."""
    first, *others = result.links
    return bool(others) or (isinstance(first, Value) and isinstance(first.value, sp.Piecewise))


def _last_steps(derived: Derived[Any]) -> Iterator[Step]:
    for part in reversed(derived.parts):
        yield from [part] if isinstance(part, Step) else _last_steps(part)


def _conclusion(derived: Derived[Any]) -> Chain | Grid | None:
    """The derivation's table, or the equation that names its value, unless it only quotes that."""
    # A step that reads the digits from a table may follow the exact value.
    steps = list(islice(_last_steps(derived), 2))
    if derived.value is None or not steps or not steps[0].lines:
        return None
    last = steps[0].lines[-1]
    if isinstance(last, Grid):
        return last if steps[1:] else None
    results = [result for said in steps for line in said.lines[-1:] if (result := _as_chain(line))]
    if _as_chain(last) is None or not (steps[1:] or _is_worked_out(results[0])):
        return None
    values = (result.links[-1] for result in results)
    exact = next((value for value in values if isinstance(value, Value)), None)
    return Chain(results[0].head, (exact,)) if exact is not None and exact == Value(derived.value) else None


def _complements(result: Chain) -> Iterator[Chain]:
    """What the opposite inequality's probability would be. With or without its end, it serves if it has that value."""
    match result:
        case Chain(
            Applied(Name("P") as letter, (Value(event) | Spelling(_, event) as written,), given), (Value(value),)
        ) if isinstance(event, INEQUALITIES):
            opposite, names = negation(event), written.names if isinstance(written, Value) else {}
            for inequality in (opposite, opposite.strict, opposite.weak) if opposite.is_Relational else ():
                yield chain(Applied(letter, (Value(inequality, names),), given), 1 - value)
