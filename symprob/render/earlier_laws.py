"""The law that an earlier question has found for a quantity, and later questions put to a variable with that law."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import (
    Applied,
    Formula,
    Listed,
    Name,
    Operator,
    Relation,
    Spelling,
    Value,
    relation,
    show,
)
from symprob.derivation.steps import Chain, Derived, Line, Role, chain, derived_by, grid
from symprob.errors import SymprobError
from symprob.exact.constants import number_sign
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF, Density
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Table
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    LikeliestOutcomes,
    ProbabilityOf,
    QuantileOf,
    TableOf,
)
from symprob.model.moment_questions import MeanOf, VarianceOf
from symprob.model.named_answers import answers_in
from symprob.model.problem import Claim, Problem
from symprob.model.question import Question
from symprob.model.variables import Variable, draw, symbols_in, variables_in
from symprob.render.text import inline
from symprob.thresholds.finite import MOST_COLUMNS_WRITTEN
from symprob.thresholds.render import LONGEST_LAW_REUSED, MOST_LENGTHENING

_KINDS = (ProbabilityOf, MeanOf, VarianceOf, QuantileOf, LikeliestOutcomes)


@dataclass(frozen=True, eq=False)
class EarlierLaw:
    """The `law` that question `number` has found for a `quantity`, given the `evidence` as it is printed.

    `name` is how the quantity was written, and `written` is the line that recalls the law.
    """

    quantity: sp.Expr
    name: Formula
    evidence: str
    number: int
    law: Distribution
    written: Line

    def repeats(self, other: "EarlierLaw") -> bool:
        return (type(self.law), inline(self.name), self.evidence) == (
            type(other.law),
            inline(other.name),
            other.evidence,
        )

    def is_meant_for(self, question: Question[Any]) -> bool:
        """Whether a book answers the question from it even where another way would be shorter."""
        if isinstance(self.law, CDF):
            return isinstance(question, ProbabilityOf) and not question.event.has(sp.Eq)
        return isinstance(self.law, Table)

    def may_shorten(self, problem: Problem, question: Question[Any], derived: Derived[Any]) -> bool:
        """Whether it is about the very quantity asked, which has no better named law, or spares a multiple integral."""
        if isinstance(self.law, Family):
            return any(target.has(self.quantity) for target in question.targets)
        if isinstance(question, ProbabilityOf) and not self.quantity.is_Symbol and question.event.has(self.quantity):
            return not any(
                isinstance(line, Relation) and "~" in line.signs for said in derived.steps for line in said.lines
            )
        involved = {sibling for variable in problem.variables(*question.targets) for sibling in variable.siblings}
        formulas = (node for link in _links(derived) for node in link.walk())
        return len(involved) > 1 and any(isinstance(node, Operator) and node.kind == "integral" for node in formulas)

    def in_symbols_of(self, claim: Claim) -> "EarlierLaw | None":
        """Each question has its own symbols and variables, with the same names and laws as those of the others."""
        variables = claim.problem.variables(*claim.targets)
        namesakes = {_description(own): own for own in (*variables, *claim.symbols)}
        old = symbols_in(self.quantity) | self.law.free_symbols
        new = {symbol: namesakes.get(_description(symbol), symbol) for symbol in old}
        quantity = self.quantity.xreplace(new)
        is_involved = {*variables_in(quantity)} <= {*variables}
        return replace(self, quantity=quantity, law=self.law.substituted(new)) if is_involved else None

    def answer(self, problem: Problem, question: Question[Any], value: Any) -> Derived[Any] | None:
        """The question answered from this law, if it is about the quantity alone and comes to the same value."""
        if self.evidence:
            if _printed_evidence(problem) != self.evidence:
                return None
            problem = replace(problem.unconditioned, supposed=(show(problem.evidence),))
        elif problem.samples or problem.supposed:
            return None
        with suppress(SymprobError):
            found = self._solve(problem, question)
            if found and _are_equal(found.value, value, problem) and found.steps:
                return _without_table(found)
        return None

    def _solve(self, problem: Problem, question: Question[Any]) -> Derived[Any] | None:
        alone = self._variable()
        condition, *parts = (self._in_terms_of(alone, part) for part in (problem.condition, *question.parts))
        if variables_in(condition, *parts) != [alone] or not variables_in(*parts):
            return None
        names = {new: problem.show(old) for old, new in zip(question.parts, parts, strict=True) if new.args}
        return replace(problem, condition=condition, names=names, facts=()).solve(question.with_parts(parts))

    def _variable(self) -> Variable:
        match self.quantity, self.name:
            case Variable(stem=stem, subscript=subscript, spelling=spelling), _:
                return draw(self.law, [(stem, subscript)], spelling)[0]
            case _, Spelling(Name(stem) as letter):
                return draw(self.law, [(stem, None)], letter)[0]
        return draw(self.law, [("Z", None)], self.name)[0]

    def _in_terms_of(self, alone: Variable, expression: sp.Basic) -> sp.Basic:
        """One of the quantity's terms is put as the variable less the rest, as a sum is lost within a larger sum."""
        terms = self.quantity.as_coefficients_dict()
        term = min(filter(variables_in, terms), key=sp.default_sort_key)
        rest = (alone - self.quantity) / terms[term] + term
        powers = {term**power: rest**power for power in (2, 3, 4) if (term**power).func is term.func}
        return expression.xreplace(powers | {term: rest, self.quantity: alone})


@dataclass(frozen=True)
class LawsInUse:
    """The earlier `laws` that bear on a `claim`, in its symbols. `whole` is its derivation, if it nests no other."""

    laws: Sequence[EarlierLaw]
    claim: Claim
    whole: Derived[Any] | None

    @classmethod
    def of(cls, laws: Sequence[EarlierLaw], answer: Answer) -> "LawsInUse | None":
        if not laws or not isinstance(claim := answer.claim, Claim):
            return None
        own = [law for law in (earlier.in_symbols_of(claim) for earlier in laws[::-1]) if law]
        return cls(own, claim, None if answers_in([answer.head]) else answer.derived)

    def best_working(self, derived: Derived[Any]) -> tuple[EarlierLaw, Derived[Any]] | None:
        """Working for the same value from the latest law that serves."""
        claim, value = self.claim, derived.value
        asked = claim.problem.solver.questions.get(derived)
        if derived is self.whole and claim.kind in _KINDS:
            asked, value = (claim.problem, claim.question), value.xreplace({x: own for own, x in claim.symbols.items()})
        if asked is None or type(asked[1]) not in _KINDS:
            return None
        problem, question = asked
        meant = [law for law in self.laws if law.is_meant_for(question)]
        others = (law for law in self.laws if law not in meant and law.may_shorten(problem, question, derived))
        for law in (*meant, *others):
            found = law.answer(problem, question, value)
            if found and (law in meant or _length(found) <= MOST_LENGTHENING * _length(derived)):
                return law, found
        return None


def _without_table(derived: Derived[Any]) -> Derived[Any]:
    """The derivation, less the table of its variable, which is the law that has just been recalled."""
    parts = (_without_table(part) if isinstance(part, Derived) else part for part in derived.parts)
    return derived_by(derived.value, [part for part in parts if getattr(part, "role", None) is not Role.REFERENCE])


def _length(derived: Derived[Any]) -> int:
    """About how much there is to read."""
    return 40 * len(derived.steps) + sum(len(inline(link)) for link in _links(derived))


def _links(derived: Derived[Any]) -> Iterator[Formula]:
    return (link for said in derived.steps for line in said.lines if isinstance(line, Chain) for link in line.links)


def law_answered(answer: Answer, number: int) -> EarlierLaw | None:
    """What an answer says of the law of its one quantity, if it gives all of it in a short form."""
    claim, value = answer.claim, answer.derived.value
    if not isinstance(claim, Claim) or len(claim.targets) != 1 or not variables_in(*claim.targets):
        return None
    if not isinstance(value, sp.Basic) or not all(point.is_Symbol for point in claim.points):
        return None
    (quantity,), problem = claim.targets, claim.problem
    if (stated := _law_stated(answer, claim)) is None:
        return None
    return EarlierLaw(quantity, problem.show(quantity), _printed_evidence(problem), number, *stated)


def laws_worked_out(results: Iterable[Chain], number: int) -> Iterator[EarlierLaw]:
    """The marginal densities and distribution functions of variables that these lines find on their way."""
    # The last line about a function has all of its cases.
    for result in {result.head: result for result in results}.values():
        match result:
            case Chain(
                Applied(Name("f" | "F" as letter, Listed((Value(Variable() as x),))), (Value(point),), None),
                (*_, Value(value)),
            ) if point.is_Symbol and _is_short(value):
                family, quoted = (Density, Distribution) if letter == "f" else (CDF, Family)
                if not x.law.discrete and not _is_declared(x, quoted):
                    yield EarlierLaw(x, x.written, "", number, family(point, value), chain(result.head, value))


def _law_stated(answer: Answer, claim: Claim) -> tuple[Distribution, Line] | None:
    """The law, and the line that recalls it."""
    (quantity,), problem, value = claim.targets, claim.problem, answer.derived.value
    if isinstance(value, sp.Dict) and issubclass(claim.kind, TableOf | DistributionOf):
        if not 1 < len(value) <= MOST_COLUMNS_WRITTEN or not all(key.is_Rational for key in value):
            return None
        masses, label = dict(sorted(value.items())), problem.head("P", quantity) if problem.evidence else Name("P")
        return Table(masses), grid([problem.show(quantity), *masses], [[label, *masses.values()]])
    if _is_declared(quantity, Family) and not problem.evidence:
        return None
    if isinstance(answer.law, Family):
        given = ("|", problem.evidence) if problem.evidence else ()
        return answer.law, relation(problem.show(quantity), *given, "~", answer.law)
    if claim.kind in (DensityOf, CdfOf) and _is_short(value) and not problem.evidence:
        (point,), family = claim.points, Density if claim.kind is DensityOf else CDF
        return family(claim.symbols.get(point, point), value), chain(answer.head, value)
    return None


def _is_declared(quantity: sp.Basic, kind: type[Distribution]) -> bool:
    """Whether the model itself gives the quantity a law of this kind."""
    is_alone = isinstance(quantity, Variable) and not quantity.parents and not quantity.siblings[1:]
    return is_alone and isinstance(quantity.law, kind)


def _is_short(function: sp.Basic) -> bool:
    return not function.has(sp.Integral, sp.Sum) and sp.count_ops(function) <= LONGEST_LAW_REUSED


def _description(symbol: sp.Symbol) -> str:
    return f"{symbol.name} ~ {symbol.law}" if isinstance(symbol, Variable) else symbol.name


def _printed_evidence(problem: Problem) -> str:
    return "" if problem.evidence is None else inline(problem.evidence, whole=True)


def _are_equal(first: Any, second: Any, problem: Problem) -> bool:
    if first == second or not (isinstance(first, sp.Expr) and isinstance(second, sp.Expr)):
        return bool(first == second)
    gap = first - second
    if gap.has(sp.Piecewise, sp.nan, sp.Integral, sp.Sum):
        return False
    return bool(number_sign(gap) == 0 if gap.is_number else tidy(gap, problem.ranges) == 0)
