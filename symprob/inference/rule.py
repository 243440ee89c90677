"""A rule is one way to answer some kinds of question: a method, or rewrites that lead to a simpler question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from symprob.derivation.steps import Derived
from symprob.errors import Unsolved
from symprob.model.law_questions import EventQuestion
from symprob.model.problem import Problem
from symprob.model.question import Question

T = TypeVar("T")
Kind = type[Question[Any]]
Attempt = Callable[[Problem, Any], Derived[Any] | None]
"""Answers a question; gives None if its precondition fails, and raises `Unsolved` if its method does."""


@dataclass(frozen=True, eq=False)
class Rule:
    """An attempt at the `kinds` of question, made if `when` holds.

    The failure of an `optional` rule is passed over. That of any other ends its section of the table.
    """

    kinds: Sequence[Kind]
    attempt: Attempt
    when: Callable[[Problem, Any], bool] | None = None
    optional: bool = False


def call_with_parts(function: Callable[..., T], problem: Problem, question: Question[Any]) -> T:
    """Call a function that takes the question's arguments one by one or, for a joint question, as tuples."""
    if not question.joint:
        return function(problem, *question.parts)
    return function(problem, question.targets, *([question.points] if question.points else []))


def method(kind: Kind, function: Callable[..., Derived[Any] | None], *, optional: bool = False) -> Rule:
    """The rule whose function takes the question's arguments."""
    return Rule((kind,), partial(call_with_parts, function), optional=optional)


def event_method(
    kinds: Sequence[Kind], function: Callable[..., Derived[Any] | None], *, optional: bool = False
) -> Rule:
    """The rule whose function takes the question's event, its head, and the symbols that it is a function of."""

    def attempt(problem: Problem, question: EventQuestion) -> Derived[Any] | None:
        symbols = [point for point in question.points if point.is_Symbol]
        return function(problem, question.event, question.head(problem), *symbols)

    return Rule(kinds, attempt, optional=optional)


def first_answer(rules: Sequence[Rule], problem: Problem, question: Question[Any]) -> Derived[Any] | None:
    """The answer of the first of these rules that applies."""
    for rule in rules:
        if type(question) not in rule.kinds or (rule.when and not rule.when(problem, question)):
            continue
        try:
            found = rule.attempt(problem, question)
        except Unsolved:
            if not rule.optional:
                raise
        else:
            if found is not None:
                return found
    return None
