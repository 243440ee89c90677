"""The results that facts and earlier questions have established, and an argument that does not derive them again."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import (
    Applied,
    CaseList,
    Formula,
    Listed,
    Logic,
    Name,
    Relation,
    Value,
    is_rounded,
    listed,
    rounded_decimal,
    show,
)
from symprob.derivation.steps import Chain, Derived, Estimates, Grid, Line, Role, Step, chain, step
from symprob.errors import SymprobError
from symprob.families.distribution import components_of
from symprob.model.facts import Query, Unknown
from symprob.model.law_questions import ProbabilityOf
from symprob.model.moment_questions import CovarianceOf, MeanOf, MgfOf, VarianceOf, where_finite
from symprob.model.problem import Claim
from symprob.model.variables import variables_in
from symprob.questions.estimates import MaximumLikelihoodEstimate
from symprob.questions.intervals_and_tests import PowerOf, PValueOf
from symprob.questions.moments import PgfOf
from symprob.render.earlier_events import are_exclusive, is_split_into
from symprob.render.earlier_formulas import EarlierFormula
from symprob.render.earlier_laws import EarlierLaw, LawsInUse, law_answered, laws_of_terms, laws_worked_out
from symprob.render.result_names import ResultNames, argument_of_function, letters_defined
from symprob.render.text import inline
from symprob.thresholds.render import MOST_ANSWERS_COMBINED

GIVEN = 0
"""Stands in the place of a question's number for a fact that the problem states."""

_ARGUMENT = sp.Dummy("argument")


@dataclass(frozen=True)
class Recalled:
    """A result of question `number`, in the place of the steps that would derive it.

    Unless it is known to be `needed`, it may have served only to reach the result that is recalled next.
    A list of names stands for their table, which is only referred to.
    """

    line: Line
    number: int
    needed: bool = True
    is_margin: bool = False

    @property
    def said(self) -> Step:
        match self.line:
            case Listed() as names:
                return step("render.table_before", role=Role.RECALLED, names=names, number=self.number)
            case Grid(margins=True):
                return step("render.joint_table_before", role=Role.RECALLED, number=self.number)
            case Grid() if self.is_margin:
                return step("render.margin_before", self.line, role=Role.RECALLED, number=self.number)
            case Chain(Applied(Name(MgfOf.letter | PgfOf.letter)) as head, (Value(function),)):
                return recalling_step([chain(head, where_finite(function, argument_of_function(head)))], self.number)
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
        self._found: dict[sp.Basic, tuple[tuple[Applied, int], ...]] = {}
        self._names = ResultNames()
        self._answers: list[tuple[Chain, int]] = []
        self._formulas: list[EarlierFormula] = []
        self._functions: dict[Hashable, int] = {}
        self._laws_named: set[str] = set()
        self._in_joint_tables: set[str] = set()
        self._estimates: dict[Chain, int] = {}
        self._laws: list[EarlierLaw] = []
        self._laws_here: LawsInUse | None = None

    def copy(self) -> "EarlierResults":
        """The same results, to which more can be added without changing these."""
        other = EarlierResults()
        vars(other).update({name: copy(part) for name, part in vars(self).items()})
        return other

    def add_facts(self, answer: Answer) -> None:
        """Take note of the samples asked about, and of the facts from which unknown constants were found."""
        if not isinstance(claim := answer.claim, Claim):
            return
        self._names.add_samples(claim.targets)
        for fact in claim.met:
            if isinstance(fact, sp.Eq) and isinstance(query := fact.lhs, Query):
                head = query.question.head(claim.problem.unconditioned.given(query.condition))
                self._add(chain(head, fact.rhs), GIVEN)

    def add_question(self, answer: Answer, steps: Iterable[Step], number: int) -> None:
        """Take note of an answer, and of what its steps have worked out or tabulated."""
        if result := _exact_result(answer):
            self._add(result, number)
            self._answers.append((result, number))
            self._formulas.append(EarlierFormula(answer, number))
        if isinstance(answer.claim, Claim) and answer.claim.kind in (PValueOf, PowerOf) and answer.figure is None:
            self._add(chain(answer.head, answer.derived.value), number)
        self._estimates = dict.fromkeys(_likelihood_estimates(answer), number) | self._estimates
        lines = [line for said in steps for line in said.lines]
        self._add_laws([law_answered(answer, number), *laws_worked_out(filter(None, map(as_chain, lines)), number)])
        self._add_laws(laws_of_terms(answer, lines, number))
        self._laws_named.update(inline(line) for line in lines if is_law(line))
        for line in lines:
            if (result := as_chain(line)) and _is_worked_out(result) and _is_exact(result):
                # E(max(X, Y)) = E(M) = ... gives both.
                for name in (result.head, *filter(is_moment, result.links[:1])):
                    self._add(Chain(name, result.links), number)
            for function in _functions_stated(line):
                self._functions.setdefault(function, number)
            if isinstance(line, Grid):
                self._add_table(line, number)

    def _add_table(self, table: Grid, number: int) -> None:
        for entry in table.entries:
            if table.margins and self._number(entry) is None:
                self._in_joint_tables.add(inline(entry.head))
            self._add(entry, number)

    def argument(self, answer: Answer) -> Iterable[Step | Recalled]:
        """The steps to an answer, none of which derives what is established."""
        self._laws_here = LawsInUse.of(self._laws, answer)
        self._names.meanings = letters_defined(answer.derived) if self._found else {}
        shortcut = (self._shortcut(result) or self._by_addition(result)) if (result := _exact_result(answer)) else []
        for formula in self._formulas:
            if last := formula.limit_step(answer):
                return [Recalled(formula.written, formula.number), last]
        return shortcut or self._steps(answer.derived, set())

    def _steps(
        self, derived: Derived[Any], seen: set[Derived[Any]], *served: Derived[Any]
    ) -> Iterator[Step | Recalled]:
        """The steps of a premise of the `served` derivations, less those that are established or `seen` already."""
        seen.add(derived)
        if isinstance(derived.value, Estimates) and self._estimates.keys() >= set(derived.value.lines):
            yield from (Recalled(line, self._estimates[line]) for line in derived.value.lines)
            return
        conclusion = _conclusion(derived) if self._found else None
        if conclusion is not None and (shortcut := self._shortcut(conclusion)):
            yield from shortcut
            return
        for part in self._from_earlier_law(derived, served) or self._from_earlier_result(derived) or derived.parts:
            if not isinstance(part, Derived):
                yield from self._unless_established(part) if isinstance(part, Step) else [part]
            elif part not in seen:
                yield from self._steps(part, seen, *served, derived)

    def _from_earlier_law(
        self, derived: Derived[Any], served: Sequence[Derived[Any]]
    ) -> Sequence[Step | Recalled | Derived[Any]]:
        if not self._laws_here or not (best := self._laws_here.best_working(derived, served)):
            return []
        law, found = best
        return [Recalled(law.written, law.number), found]

    def _from_earlier_result(self, derived: Derived[Any]) -> Sequence[Step | Recalled | Derived[Any]]:
        """The first of a derivation's shortcuts that starts from an established result; nothing if there is none."""
        heads = [head for found in self._found.values() for head, _ in found]
        posteriors = [law for law in self._laws if law.evidence]
        shortcuts = list(derived.shortcuts()) if heads or posteriors else []
        # A function is best recalled in the letter that it was found in.
        letters = {letter.name for head in heads if (letter := argument_of_function(head)) is not None}
        for shortcut in sorted(shortcuts, key=lambda each: _has_other_letter(each.head, letters)):
            for law in posteriors if isinstance(shortcut.head, Listed) else ():
                if inline(listed(law.names)) == inline(shortcut.head) and (parts := list(shortcut.working(law.law))):
                    return [Recalled(law.written, law.number), *parts]
            if isinstance(wanted := shortcut.head, Applied) and any(
                self._names.are_same(head, wanted) for head in heads
            ):
                with suppress(SymprobError):
                    premise = chain(wanted, value := shortcut.premise())
                    if (number := self._number(premise)) is not None and (parts := list(shortcut.working(value))):
                        return [Recalled(shortcut.quoted or premise, number), *parts]
        return []

    def _unless_established(self, said: Step) -> Sequence[Step | Recalled]:
        """The step, unless an earlier question found its joint table, its function, or the moments of its law."""
        answers = {(inline(line.head), line.links): n for line, n in self._answers if getattr(line.head, "given", None)}
        match said.lines:
            case (Chain(head, (Value(),) as value) as line, *rest) if answers and said.role is Role.WORKING:
                if number := answers.get((inline(head), value)):
                    return [Recalled(line, number), *([replace(said, lines=tuple(rest))] if rest else [])]
            case (Grid(margins=True) as table,):
                return self._shortcut(table) or [said]
            case (Chain(head, (_, *_, last) | (Logic() as last,)) as line,) if said.role is Role.WORKING:
                if (number := self._function_number(line)) is not None:
                    return [Recalled(Chain(head, (last,)), number, needed=False)]
            case (Chain() as mean, Chain() as variance, law) if is_law(law) and inline(law) not in self._laws_named:
                moments = [self._shortcut(Chain(line.head, line.links[-1:])) for line in (mean, variance)]
                if all(moments):
                    return [*moments[0], *moments[1], replace(said, lines=(law,))]
        return [said]

    def _shortcut(self, conclusion: Chain | Grid) -> list[Step | Recalled]:
        """The conclusion recalled, or found from its complement; nothing if none is established."""
        if isinstance(conclusion, Grid):
            numbers = set(map(self._number, conclusion.entries))
            known = [number for number in numbers if number is not None]
            if not known or None in numbers:
                return []
            is_margin = all(inline(entry.head) in self._in_joint_tables for entry in conclusion.entries)
            return [Recalled(conclusion, max(known), is_margin=is_margin)]
        if (number := self._number(conclusion)) is not None:
            return [Recalled(self._as_stated(conclusion, number), number)]
        return self._by_complement(conclusion)

    def _as_stated(self, result: Chain, number: int) -> Chain:
        """The result with its quantity written out, if question `number` had not given that a letter."""
        heads = [head for found in self._found.values() for head, earlier in found if earlier == number]
        if any(inline(head) == inline(result.head) for head in heads):
            return result
        return Chain(next((h for h in heads if self._names.spells_out(h, result.head)), result.head), result.links)

    def _by_complement(self, result: Chain) -> list[Step | Recalled]:
        """Exclusive events whose probabilities add up to 1 are each other's complements."""
        match result:
            case Chain(Applied(Name("P")) as head, (Value(value),)):
                for opposite, number in self._found.get(1 - value, ()):
                    if are_exclusive(head, opposite):
                        line = chain(head, show(1) - opposite, show(1) - (1 - value), value)
                        return [Recalled(chain(opposite, 1 - value), number), step("facts.complement", line)]
        return []

    def _by_addition(self, result: Chain) -> list[Step | Recalled]:
        """A probability as the sum or the difference of two earlier answers: P(X ≤ 3) = P(X ≤ 2) + P(X = 3)."""
        for pair in permutations(self._answers[-MOST_ANSWERS_COMBINED:], 2):
            match [result, *(line for line, _ in pair)]:
                case [
                    Chain(Applied() as head, (Value(value),)),
                    Chain(Applied() as first, (Value(one),)),
                    Chain(Applied() as second, (Value(other),)),
                ]:
                    recalled = [Recalled(*earlier) for earlier in pair]
                    if is_split_into(head, first, second) and sp.expand(one + other - value) == 0:
                        line = chain(head, first + second, show(one) + other, value)
                        return [*recalled, step("render.exclusive_sum", line)]
                    if is_split_into(first, head, second) and sp.expand(one - other - value) == 0:
                        line = chain(head, first - second, show(one) - other, value)
                        return [*recalled, step("render.nested_difference", line)]
        return []

    def _add_laws(self, laws: Iterable[EarlierLaw | None]) -> None:
        for law in filter(None, laws):
            if all(law.subject != earlier.subject for earlier in self._laws):
                self._laws.append(law)

    def _add(self, result: Chain, number: int) -> None:
        match result.head, result.links[-1]:
            # A value in unknown constants is only a step towards finding them.
            case Applied() as head, Value(value) if not value.has(Unknown):
                # A later question may need a function on only one of its intervals.
                is_in_pieces = isinstance(value, sp.Piecewise) and (x := argument_of_function(head)) is not None
                pieces = [piece.expr for piece in value.args if piece.expr.has(x)] if is_in_pieces else []
                for known in (value, *(pieces if len(pieces) == 1 else ())):
                    key = _at_any_argument(head, known)
                    self._found[key] = (*self._found.get(key, ()), (head, number))

    def _number(self, result: Chain) -> int | None:
        """The first question that has this result."""
        if not isinstance(head := result.head, Applied) or not isinstance(value := result.links[-1], Value):
            return None
        found = self._found.get(_at_any_argument(head, value.value), ())
        number = next((number for other, number in found if self._names.are_same(other, head)), None)
        is_joint = len(head.arguments) > 1
        return self._function_number(result) if number is None and is_joint else number

    def _function_number(self, line: Chain) -> int | None:
        return self._functions.get(next(_functions_stated(line), None))


def _functions_stated(line: Line) -> Iterator[Hashable]:
    """Each name, such as f_X, that a line gives to a function in cases, with its formulas in standard letters."""
    match line:
        case Chain(head, (*aliases, Value(sp.Piecewise() as value))):
            formulas = [piece.expr for piece in value.args]
        case Chain(head, (*aliases, CaseList(cases))) if all(isinstance(formula, Value) for formula, _ in cases):
            formulas = [formula.value for formula, _ in cases if isinstance(formula, Value)]
        case Chain(Applied(Name(MgfOf.letter | PgfOf.letter)) as head, (*_, Logic("comma") as with_range)):
            yield inline(head), inline(with_range)
            return
        case _:
            return
    for name in (head, *aliases):
        if isinstance(name, Applied) and isinstance(name.name, Name) and name.name.index and name.given is None:
            letters = [point.value for point in name.arguments if isinstance(point, Value) and point.value.is_Symbol]
            if len(letters) == len(name.arguments):
                places = {letter.name: sp.Symbol(f"_{place}") for place, letter in enumerate(letters)}
                standard = {x: places.get(x.name, x) for x in sp.Tuple(*formulas).atoms(sp.Symbol)}
                yield inline(name.name), frozenset(formula.xreplace(standard) for formula in formulas)


def _has_other_letter(head: Formula, letters: set[str]) -> bool:
    letter = argument_of_function(head) if isinstance(head, Applied) else None
    return letter is not None and letter.name not in letters


def _at_any_argument(head: Applied, value: sp.Basic) -> sp.Basic:
    if head.given is not None or head.arguments[1:]:
        # Each question has its own symbols for the points of a joint or a conditional function.
        return value.xreplace({x: sp.Symbol(x.name) for x in value.free_symbols if not variables_in(x)})
    letter = argument_of_function(head)
    return value if letter is None else value.xreplace({letter: _ARGUMENT})


def _exact_result(answer: Answer) -> Chain | None:
    """A probability, a moment or a generating function with its value, unless that is approximate or a bound."""
    kinds = ProbabilityOf, MeanOf, VarianceOf, CovarianceOf, MgfOf, PgfOf
    is_exact = isinstance(answer.claim, Claim) and answer.claim.kind in kinds
    return chain(answer.head, answer.derived.value) if is_exact and isinstance(answer.derived.value, sp.Expr) else None


def _likelihood_estimates(answer: Answer) -> list[Chain]:
    """The numbers that a question has found as maximum likelihood estimates of parameters."""
    if not isinstance(claim := answer.claim, Claim) or claim.kind is not MaximumLikelihoodEstimate:
        return []
    pairs = zip(claim.targets, components_of(answer.derived.value), strict=False)
    numbers = ((x, value) for x, value in pairs if x.is_Symbol and isinstance(value, sp.Expr) and value.is_number)
    return [chain(Name(x.name, accent="hat"), value) for x, value in numbers]


def is_law(line: Line) -> bool:
    return isinstance(line, Relation) and "~" in line.signs


def is_moment(formula: Formula) -> bool:
    return isinstance(formula, Applied) and formula.name in (Name("E"), Name("Var"))


def _is_exact(result: Chain) -> bool:
    return not any(map(is_rounded, result.links))


def as_chain(line: Line) -> Chain | None:
    """An equation as a chain, however it was written; None for any other line."""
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
    results = [result for said in steps for line in said.lines[-1:] if (result := as_chain(line))]
    if as_chain(last) is None or not (steps[1:] or _is_worked_out(results[0])):
        return None
    if isinstance(derived.value, sp.Rational) and results[0].links[-1] == rounded_decimal(derived.value):
        return chain(results[0].head, derived.value)
    values = (result.links[-1] for result in results if _is_exact(result))
    exact = next((value for value in values if isinstance(value, Value)), None)
    return Chain(results[0].head, (exact,)) if exact is not None and exact == Value(derived.value) else None
