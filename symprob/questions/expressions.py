"""Expressions in unknown constants and in probabilities, which facts may only bound."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer, Combination, operand_value
from symprob.derivation.book_numbers import book_number
from symprob.derivation.domain import EVERYWHERE
from symprob.derivation.formula import Formula, Name, Spelling, function, is_rounded, with_node_replaced
from symprob.derivation.steps import Chain, Derived, Role, Step, chain, step
from symprob.errors import Invalid, Undefined
from symprob.exact.logic import all_of, is_condition
from symprob.exact.tidy import tidy, tidy_constant
from symprob.inference.query_values import answered
from symprob.model.dependence import dependent_groups
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.facts import Query, Unknown, condition_queries, is_about_bare_events, query_quantity
from symprob.model.given_keyword import given_by_keyword
from symprob.model.law_questions import ValueOf
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity, quantity
from symprob.model.variables import variables_in
from symprob.questions.asking import ask
from symprob.questions.registry import kind_asked_by

__all__ = ["evaluate", "unanswered"]


def unanswered(question: Callable[..., Answer], *values: Any, given: Any = None) -> Quantity:
    """Any question with a number for its answer, left unanswered, to state a fact with.

    >>> from symprob import Exponential, median, rv, unknown
    >>> rate = unknown("rate")
    >>> evaluate(rate, given=unanswered(median, rv("X", Exponential(rate))) == 1).value
    log(2)
    """
    return query_quantity(kind_asked_by(question), values, given)


@given_by_keyword
def evaluate(value: Any, *, given: Any = None) -> Answer:
    """The value of an expression in unknown constants, or in `Probability`, `Expectation` and `Variance`.

    >>> from symprob import rv, unknown
    >>> a = unknown("a")
    >>> evaluate(2 * a, given=rv("X", {0: a, 1: 0.7})).value
    3/5
    """
    asked = quantity(value)
    if variables_in(asked.number.xreplace(dict.fromkeys(asked.number.atoms(Query), sp.Dummy()))):
        raise Invalid("inference.random_point", point=asked.written)
    # A comparison counts as 1 or 0, and `a = b = 0` would read as a false equation.
    written = function("indicator", asked.written) if is_condition(asked.expression) else asked.written

    def solve(claim: Claim) -> Derived[Any]:
        problem, (target,) = claim.problem, claim.targets
        if is_about_bare_events(target) or (problem.facts and target.has(Unknown)):
            from symprob.inference.facts.value_or_bounds import value_from_facts

            return value_from_facts(problem, target, written)
        found = answered(problem, target)
        result = (tidy_constant if isinstance(asked.number, Unknown) else tidy)(found.value, problem.ranges)
        if result.has(sp.nan, sp.zoo):
            raise Undefined("answer.no_value", expression=asked.written)
        return Derived(result, lambda: [found, *_arithmetic_steps(written, result)])

    # What is done with the values of queries is judged by its result.
    target = Quantity(asked.number, asked.written, EVERYWHERE if asked.number.has(Query) else asked.domain)
    answer = ask(ValueOf, [target], given, solve, head=lambda after_bar: written)
    return with_bounds(answer, asked.number, given)


def _arithmetic_steps(written: Formula, result: sp.Expr) -> list[Step]:
    """The value of each total of numbers in the expression, and then its own."""
    formula = (written.definition if isinstance(written, Spelling) else None) or written
    totals = [node for node in _named_numbers(formula) if node.answer is None and not isinstance(node.name, Name)]
    if not totals:
        return [step("inference.evaluated", chain(written, result), role=Role.SUMMARY)]
    if totals == [formula]:
        return [step("descriptive.totals", _in_numbers(written, totals[0].name, result))]
    lines = (_in_numbers(node.name, getattr(node.definition, "name", node.name), node.value) for node in totals)
    return [step("descriptive.totals", *lines), step("answer.combine", _in_numbers(written, formula, result))]


def _named_numbers(formula: Formula) -> list[Spelling]:
    """The outermost names and aggregates that stand for fractions."""
    spelt = [node for node in formula.walk() if isinstance(node, Spelling) and node.value.is_Rational]
    inner = {id(part) for node in spelt for part in node.name.walk()}
    return list(dict.fromkeys(node for node in spelt if id(node) not in inner))


def _in_numbers(head: Formula, formula: Formula, value: sp.Expr) -> Chain:
    for node in _named_numbers(formula):
        formula = with_node_replaced(formula, node, book_number(node.value))
    return chain(head, formula, book_number(value, rounded=is_rounded(formula)))


@dataclass(frozen=True)
class _Bounds:
    """An expression in queries that the facts only bound."""

    expression: sp.Expr
    stated: Evidence

    def combined(self, claim: Combination, head: Formula) -> Answer:
        bounds = [getattr(operand, "bounds", None) for operand in claim.operands]
        parts = [b.expression if b else operand_value(o) for b, o in zip(bounds, claim.operands, strict=True)]
        facts = {id(fact): fact for other in bounds if other for fact in other.stated.facts}
        return evaluate(Quantity(claim.compute(*parts), head), given=replace(self.stated, facts=tuple(facts.values())))


def with_bounds(answer: Answer, expression: sp.Expr, given: Any) -> Answer:
    if not isinstance(answer.derived.value, sp.Set):
        return answer
    stated = as_evidence(given)
    if not is_about_bare_events(expression) and not dependent_groups(stated.facts):
        return answer
    observed = all_of(event.expression for event in stated.events)
    return replace(answer, bounds=_Bounds(condition_queries(expression, observed), replace(stated, events=())))
