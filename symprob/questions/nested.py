"""Questions about another question, in which a symbol is left free."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from symprob.derivation.answer import Answer, Combination, joint_setting
from symprob.derivation.formula import Formula
from symprob.derivation.steps import Derived
from symprob.errors import Invalid
from symprob.exact.logic import is_condition
from symprob.model.evidence import Evidence, as_evidence
from symprob.model.facts import Query
from symprob.model.named_answers import answers_in
from symprob.model.problem import Claim
from symprob.model.quantities import Quantity, quantity
from symprob.model.question import Question
from symprob.model.variables import variables_in
from symprob.questions.asking import ask


def read_symbols(values: Sequence[Any]) -> list[Quantity]:
    """The symbols that a question varies."""
    symbols = [quantity(value) for value in values]
    for symbol in symbols:
        if type(symbol.expression) is not sp.Symbol:
            raise Invalid("optimum.not_a_symbol", value=symbol.written)
    if not symbols or len({symbol.expression for symbol in symbols}) < len(symbols):
        raise Invalid("optimum.name_symbols")
    return symbols


def is_random_outside_queries(expression: sp.Basic) -> bool:
    """Whether a variable stands outside the unanswered questions of an expression, or a general sample does."""
    return expression.has(sp.Indexed) or bool(
        variables_in(expression.xreplace(dict.fromkeys(expression.atoms(Query), sp.Dummy())))
    )


def constraints_in(given: Any) -> list[Quantity]:
    """The conditions that were given to this question alone. They cannot condition the one inside it."""
    if isinstance(given, list | tuple):
        return [constraint for part in given for constraint in constraints_in(part)]
    if not isinstance(given, Quantity | sp.Basic) or not is_condition((constraint := quantity(given)).expression):
        return []
    if is_random_outside_queries(constraint.expression):
        raise Invalid("optimum.random_constraint", event=constraint.written)
    return [constraint]


def _integer_symbols(answers: Iterable[Any]) -> Iterator[sp.Symbol]:
    for answer in answers:
        claim = getattr(answer, "claim", None)
        if isinstance(claim, Combination):
            yield from _integer_symbols(claim.operands)
        elif isinstance(claim, Claim):
            yield from (users for typed, users in claim.symbols.items() if typed.is_integer)


def ranges_of(answers: Sequence[Answer]) -> Evidence:
    """What is known of the symbols in some answers."""
    conditions = tuple(condition for answer in answers for condition in answer.ranges.conditions)
    return Evidence(assumptions=conditions, integers=tuple(_integer_symbols(answers)))


def ask_about(
    kind: type[Question[Any]],
    inner: Sequence[Quantity],
    points: Sequence[Quantity],
    given: Any,
    solve: Callable[[Claim], Derived[Any]],
    head: Formula,
) -> Answer:
    """The answer that `solve` gives, after the working of the answers that stand in `inner`."""
    answers = answers_in(part.written for part in inner)
    found = ask(kind, inner, as_evidence(given) & ranges_of(answers), solve, points, lambda after_bar: head)
    sources = answers if answers and not variables_in(*(part.expression for part in inner)) else [found]
    return replace(found, setting=lambda: joint_setting(sources))


def free_symbols_of(claim: Claim, count: int | None = None) -> tuple[sp.Symbol, ...]:
    """The first points of a claim, which an assumption must not have fixed."""
    for symbol in claim.points[:count]:
        if not symbol.is_Symbol:
            raise Invalid("optimum.fixed_symbol", value=symbol)
    return claim.points[:count]
