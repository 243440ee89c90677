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
    Logic,
    Name,
    Operator,
    Relation,
    Spelling,
    Value,
    applied,
    listed,
    name_of,
    relation,
    show,
    with_condition,
)
from symprob.derivation.steps import Chain, Derived, Line, Role, chain
from symprob.errors import SymprobError
from symprob.exact.constants import number_sign
from symprob.exact.logic import INEQUALITIES, Ranked, conjuncts, negation
from symprob.exact.tidy import tidy
from symprob.families.by_formula import CDF, Density
from symprob.families.distribution import Distribution, Family, components_of
from symprob.families.listed_laws import Table
from symprob.inference.order_statistics import bounds_on_terms
from symprob.model.law_questions import (
    CdfOf,
    DensityOf,
    DistributionOf,
    LikeliestOutcomes,
    ProbabilityOf,
    QuantileOf,
    TableOf,
)
from symprob.model.moment_questions import CorrelationOf, CovarianceOf, MeanOf, VarianceOf
from symprob.model.named_answers import answers_in
from symprob.model.problem import Claim, Problem
from symprob.model.question import Question
from symprob.model.sequence_terms import OrderStatistic, SumOfTerms
from symprob.model.variables import Place, Variable, draw, symbols_in, variables_in
from symprob.questions.laws import PosteriorOf
from symprob.render.text import inline
from symprob.thresholds.finite import MOST_COLUMNS_WRITTEN
from symprob.thresholds.render import LONGEST_LAW_REUSED, MOST_LENGTHENING

_KINDS = (ProbabilityOf, MeanOf, VarianceOf, QuantileOf)
_KINDS_FOR_TABLES = (*_KINDS, CdfOf, CovarianceOf, CorrelationOf, TableOf, LikeliestOutcomes)


@dataclass(frozen=True, eq=False)
class EarlierLaw:
    """The `law` that question `number` has found for some `quantities`, given the `evidence` as it is printed.

    `names` are how the quantities were written, and `written` is the line that recalls the law, or names its table.
    """

    quantities: tuple[sp.Expr, ...]
    names: tuple[Formula, ...]
    evidence: str
    number: int
    law: Distribution
    written: Line
    only_for_extremes: bool = False

    @property
    def subject(self) -> tuple[type, str, str, bool]:
        """What two statements of the same law share."""
        return type(self.law), inline(listed(self.names)), self.evidence, self.only_for_extremes

    def is_meant_for(self, question: Question[Any]) -> bool:
        """Whether a book answers the question from it even where another way would be shorter."""
        if isinstance(self.law, CDF):
            is_slope = isinstance(question, DensityOf) and question.targets == self.quantities
            return is_slope or isinstance(question, ProbabilityOf | QuantileOf)
        if isinstance(self.law, Density) and self.quantities[1:]:
            return isinstance(question, DensityOf) and {*question.targets} < {*self.quantities}
        return isinstance(self.law, Table) and type(question) in _KINDS_FOR_TABLES

    def may_shorten(self, problem: Problem, question: Question[Any], derived: Derived[Any]) -> bool:
        """Whether it is about the very quantity asked, which has no better named law, or spares a multiple integral."""
        if type(question) not in _KINDS or isinstance(self.law, Table) or self.quantities[1:]:
            return False
        (quantity,), lines = self.quantities, (line for said in derived.steps for line in said.lines)
        is_asked_about = question.targets[0].has(quantity)
        if isinstance(self.law, Family):
            # A density is better written for the letter that the working gives to a sum.
            return bool(is_asked_about) and not (isinstance(quantity, SumOfTerms) and _has_integral(derived))
        if self.evidence or (isinstance(self.law, Density) and _bounds_every_term(question)):
            return False
        if isinstance(question, ProbabilityOf | QuantileOf) and is_asked_about and not quantity.is_Symbol:
            return not any(isinstance(line, Relation) and "~" in line.signs for line in lines)
        involved = {sibling for variable in problem.variables(*question.targets) for sibling in variable.siblings}
        return (len(involved) > 1 or isinstance(quantity, OrderStatistic)) and _has_integral(derived)

    def in_symbols_of(self, claim: Claim) -> "EarlierLaw":
        """Each question has its own symbols and variables, with the same names and laws as those of the others."""
        variables = (
            sibling for each in claim.problem.variables(*claim.targets, *claim.met) for sibling in each.siblings
        )
        namesakes = {_description(own): own for own in (*variables, *claim.symbols)}
        old = symbols_in(*self.quantities) | self.law.free_symbols
        new = {symbol: namesakes.get(_description(symbol), symbol) for symbol in old}
        return replace(self, quantities=tuple(x.xreplace(new) for x in self.quantities), law=self.law.substituted(new))

    def answer(self, problem: Problem, question: Question[Any], value: Any) -> Derived[Any] | None:
        """The question answered from this law, if it is about its quantities alone and comes to the same value."""
        if self.evidence:
            if _printed_evidence(problem) != self.evidence:
                return None
            problem = replace(problem.unconditioned, supposed=(show(problem.evidence),))
        elif problem.samples or problem.supposed:
            return None
        with suppress(SymprobError):
            found = self._solve(problem, question)
            if found and isinstance(question, DensityOf):
                # Pieces that share out their ends in another way are not gathered.
                return found if found.value == value else found.without(Role.SUMMARY)
            if found and _are_equal(found.value, value, problem) and found.steps:
                return found.without(Role.REFERENCE)
        return None

    def _solve(self, problem: Problem, question: Question[Any]) -> Derived[Any] | None:
        variables, old = self._variables(), (problem.condition, *question.parts)
        if self._is_detour(problem, old):
            return None
        condition, *parts = new = [self._in_terms_of(variables, part) for part in old]
        if not variables_in(*parts) or not {*variables_in(*new)} <= {*variables}:
            return None
        names = {part: problem.show(typed) for typed, part in zip(old, new, strict=True) if part.args}
        return replace(problem, condition=condition, names=names, facts=()).solve(question.with_parts(parts))

    def _is_detour(self, problem: Problem, parts: Sequence[sp.Basic]) -> bool:
        """Whether the law is that of aX + b, and the parts are about X without naming it."""
        (quantity, *others), name = self.quantities, inline(self.names[0])
        term, *more = filter(variables_in, quantity.as_coefficients_dict())
        if others or more or term == quantity:
            return False
        return not any(part.has(quantity) or name in inline(problem.show(part)) for part in parts)

    def _variables(self) -> tuple[Variable, ...]:
        """A draw from the law, which is written as the quantities are."""
        spare = [x.name.upper() for x in self.law.variables] if isinstance(self.law, Density | CDF) else "ZW"
        variables = draw(self.law, [*map(_place, self.quantities, self.names, spare)])
        for variable, name in zip(variables, self.names, strict=True):
            variable.spelling = None if inline(name) == inline(variable.written) else name
        return variables

    def _in_terms_of(self, variables: Sequence[Variable], expression: sp.Basic) -> sp.Basic:
        """One of a quantity's terms is put as its variable less the rest, as a sum is lost within a larger sum."""
        # One quantity may be a part of the other.
        for quantity in sorted(self.quantities, key=sp.count_ops, reverse=True):
            variable = variables[self.quantities.index(quantity)]
            terms, others = quantity.as_coefficients_dict(), sp.Tuple(*({*self.quantities} - {quantity}))
            term = min(sp.ordered(filter(variables_in, terms)), key=others.has)
            rest = (variable - quantity) / terms[term] + term
            powers = {term**power: rest**power for power in (2, 3, 4) if (term**power).func is term.func}
            expression = expression.xreplace(powers | {term: rest, quantity: variable})
        return expression


@dataclass(frozen=True)
class LawsInUse:
    """The earlier `laws` that bear on a `claim`, in its symbols. `whole` is its derivation.

    There is none if the question nests an answer that the laws' own quantities do not, since that has to be shown.
    """

    laws: Sequence[EarlierLaw]
    claim: Claim
    whole: Derived[Any] | None

    @classmethod
    def of(cls, laws: Sequence[EarlierLaw], answer: Answer) -> "LawsInUse | None":
        if not laws or not isinstance(claim := answer.claim, Claim):
            return None
        own = [
            law.in_symbols_of(claim)
            for law in laws[::-1]
            if not law.only_for_extremes or _bounds_every_term(claim.question)
        ]
        shown = {inline(nested.head) for law in laws for nested in answers_in(law.names)}
        is_whole = all(inline(nested.head) in shown for nested in answers_in([answer.head]))
        return cls(own, claim, answer.derived if is_whole else None)

    def best_working(
        self, derived: Derived[Any], served: Sequence[Derived[Any]]
    ) -> tuple[EarlierLaw, Derived[Any]] | None:
        """Working for the same value from the latest law, unless it finds what the value has `served` to find."""
        claim, value = self.claim, derived.value
        asked = claim.problem.solver.questions.get(derived)
        if derived is self.whole and claim.kind in (*_KINDS, DensityOf):
            asked, value = (claim.problem, claim.question), value.xreplace({x: own for own, x in claim.symbols.items()})
        if asked is None:
            return None
        problem, question = asked
        meant = [law for law in self.laws if law.is_meant_for(question)]
        others = (law for law in self.laws if law not in meant and law.may_shorten(problem, question, derived))
        for law in (*meant, *others):
            found = law.answer(problem, question, value)
            if found and (law in meant or _length(found) <= MOST_LENGTHENING * _length(derived)):
                goals = {name for later in served for name in _names_found(later)[-1:]} - {*_names_found(derived)[-1:]}
                if goals.isdisjoint(_names_found(found)):
                    return law, found
        return None


def _bounds_every_term(question: Question[Any]) -> bool:
    """Whether it asks for a tail of a maximum or a minimum, which a book finds from the terms."""
    return isinstance(question, ProbabilityOf) and any(map(bounds_on_terms, (question.event, negation(question.event))))


def _has_integral(derived: Derived[Any]) -> bool:
    formulas = (node for link in _links(derived) for node in link.walk())
    return any(isinstance(node, Operator) and node.kind == "integral" for node in formulas)


def _names_found(derived: Derived[Any]) -> list[str]:
    """The left side of each equation, as it is printed."""
    return [inline(line.head) for said in derived.steps for line in said.lines if isinstance(line, Chain)]


def _length(derived: Derived[Any]) -> int:
    """About how much there is to read."""
    return 40 * len(derived.steps) + sum(len(inline(link)) for link in _links(derived))


def _links(derived: Derived[Any]) -> Iterator[Formula]:
    return (link for said in derived.steps for line in said.lines if isinstance(line, Chain) for link in line.links)


def law_answered(answer: Answer, number: int) -> EarlierLaw | None:
    """What an answer says of the law of its quantities, if it gives all of it in a short form."""
    claim, value = answer.claim, answer.derived.value
    if not isinstance(claim, Claim) or len(claim.targets) not in (1, 2) or not all(map(variables_in, claim.targets)):
        return None
    if not isinstance(value, sp.Basic) or not all(point.is_Symbol for point in claim.points):
        return None
    if (stated := _table_stated(value, claim) or _law_stated(answer, claim)) is None:
        return None
    names = tuple(map(claim.problem.show, claim.targets))
    return EarlierLaw(claim.targets, names, _printed_evidence(claim.problem), number, *stated)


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
                    yield EarlierLaw((x,), (x.written,), "", number, family(point, value), chain(result.head, value))


def laws_of_terms(answer: Answer, lines: Iterable[Line], number: int) -> Iterator[EarlierLaw]:
    """The distribution function of a sample's terms, which the working about its order statistics calls F."""
    nodes = sp.Tuple(*answer.claim.targets).atoms(Ranked) if isinstance(answer.claim, Claim) else ()
    terms = {node.terms[0] for node in nodes}
    if len(terms) != 1 or not _is_declared(term := terms.pop(), Distribution) or term.law.discrete:
        return
    statements = (line for line in lines if isinstance(line, Logic) and line.connective == "comma")
    for formula in (node for line in statements for node in line.walk()):
        match formula:
            case Relation((Applied(Name("F", None), (Value(x),)), *_, Value(rise))) if x.is_Symbol and _is_short(rise):
                within = term.law.support(x)
                bounds = [bound for bound in conjuncts(within) if isinstance(bound, INEQUALITIES)]
                outside = [(int(bound.lts == x), negation(bound)) for bound in bounds]
                line = with_condition(relation(applied(Name("F", term.written), x), "=", rise), within)
                law = CDF(x, sp.Piecewise(*outside, (rise, True)))
                yield EarlierLaw((term,), (term.written,), "", number, law, line, only_for_extremes=True)


def _table_stated(value: sp.Basic, claim: Claim) -> tuple[Table, Line] | None:
    """A short table of numbers, and the names by which it is referred to."""
    if not isinstance(value, sp.Dict) or not issubclass(claim.kind, TableOf | DistributionOf):
        return None
    if not all(map(_is_short, value.values())):
        return None
    columns = [set(column) for column in zip(*map(components_of, value), strict=True)]
    if all(1 < len(column) <= MOST_COLUMNS_WRITTEN and all(x.is_Rational for x in column) for column in columns):
        names = listed(map(claim.problem.show, claim.targets), "()" if columns[1:] else "")
        # Its total is known to be 1, which could take long to prove again.
        return Table.of_rows({components_of(key): value[key] for key in sorted(value, key=components_of)}), names
    return None


def _law_stated(answer: Answer, claim: Claim) -> tuple[Distribution, Line] | None:
    """The law of one quantity or of a transformed pair, by its name or its formula, and the line that recalls it."""
    (quantity, *others), problem, value = claim.targets, claim.problem, answer.derived.value
    if others and claim.kind is DensityOf and quantity.args and _is_short(value) and not problem.evidence:
        return Density(tuple(claim.symbols.get(x, x) for x in claim.points), value), chain(answer.head, value)
    if others or (_is_declared(quantity, Family) and not problem.evidence):
        return None
    if isinstance(answer.law, Family):
        given = ("|", problem.evidence) if problem.evidence else ()
        return answer.law, relation(problem.show(quantity), *given, "~", answer.law)
    if isinstance(answer.law, Density) and _is_short(value) and claim.kind is PosteriorOf and problem.evidence:
        return answer.law, chain(applied(Name("pi"), *answer.law.variables, given=problem.evidence), value)
    if isinstance(answer.law, Density) and _is_short(value) and not problem.evidence:
        point = sp.Symbol(answer.law.variables[0].name)
        return Density(point, value), chain(DensityOf(quantity, at=[point]).head(problem), value)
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


def _place(quantity: sp.Expr, name: Formula, spare: str) -> Place:
    """The name of a quantity's variable, whose values take its small letter."""
    if isinstance(quantity, Variable):
        return quantity.stem, quantity.subscript
    letter = name_of(name) if isinstance(name, Spelling) else None
    return letter.name if letter and not isinstance(letter.index, Listed) else spare, None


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
