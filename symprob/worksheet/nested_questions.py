"""Reading the questions that vary a symbol of another question, such as `argmin`, `least` and `limit`."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import compare
from symprob.families.processes import MarkovChain
from symprob.model.evidence import assume
from symprob.model.facts import Query
from symprob.model.law_questions import CdfOf, ProbabilityOf
from symprob.model.moment_questions import MeanOf
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequence_terms import SumOfTerms, sequences_in
from symprob.model.variables import are_discrete, variables_in
from symprob.worksheet.arguments import check_usage, checked_call, local_symbols
from symprob.worksheet.scope import canonical_name
from symprob.worksheet.syntax.parser import Node
from symprob.worksheet.vocabulary import QUESTIONS

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

SYMBOL_PLACES = {
    **dict.fromkeys(("argmin", "argmax", "minimize", "maximize"), slice(1, None)),
    **dict.fromkeys(("least", "greatest", "infimum", "supremum"), slice(0, 1)),
    **dict.fromkeys(("limit", "limiting_distribution"), slice(1, 2)),
}
"""Which arguments of each question are the symbols that it varies."""


def nested_question(read: "Reader", name: str, items: list[Node], after_bar: list[Node]) -> Answer:
    """The answer. A symbol that is new belongs to this question alone."""
    if read.facts:
        raise Unsolved("worksheet.fact_kind", name=name)
    places = SYMBOL_PLACES[name]
    inner = replace(read, symbols=False).with_locals(local_symbols([*filter(read.is_free_name, items[places])]))
    if name == "limit" and len(items) == 3 and quantity(inner.operand(items[2])).expression is sp.oo:
        items = items[:2]
    if name == "limit" and len(items) == 2 and (statistic := _asked_distribution(read, items[0])) is not None:
        name, items = "limiting_distribution", [statistic, items[1]]
    place = 0 if places.start else 1
    values = [None if index == place else inner.operand(item) for index, item in enumerate(items)]
    given = [read.scope.evidence, *(inner.operand(node) for node in after_bar)]
    if place >= len(items) or not values[places]:
        check_usage(name, QUESTIONS[name], values, {})
        raise Invalid("optimum.name_symbols")

    def ask(question: Any) -> Answer:
        arguments = [question if index == place else value for index, value in enumerate(values)]
        return checked_call(name, QUESTIONS[name], arguments, {"given": given})  # type: ignore[no-any-return]

    if name in ("limit", "least", "greatest", "infimum", "supremum") and len(items) == 2:
        answer = _by_either_reading(inner, name, items[place], quantity(values[places][0]).expression, ask)
    else:
        answer = ask(inner.operand(items[place]))
    read.scope.answers.append(answer)
    return answer


def _asked_distribution(read: "Reader", node: Node) -> Node | None:
    """The T of `distribution(T)`, whose exact law is not needed for its limit."""
    if node.data != "call" or canonical_name(node.children[0]) != "distribution" or read.stored("distribution"):
        return None
    items, loops, *after_bar = (part.children for part in node.children[1].children)
    return items[0] if len(items) == 1 and not loops and not after_bar else None


def _by_either_reading(read: "Reader", name: str, node: Node, symbol: sp.Basic, ask: Callable[[Any], Answer]) -> Answer:
    """From the inner question's formula or, if that fails or is not needed, from the question left unanswered."""
    unanswered, scope = None, read.scope
    with suppress(Unsolved, Invalid):
        unanswered = replace(read, facts=True).operand(node)
    if not isinstance(unanswered, Quantity) or not unanswered.expression.has(Query):
        unanswered = None
    elif _is_better_unanswered(name, unanswered.expression, symbol):
        with suppress(Unsolved):
            return ask(unanswered)
        unanswered = None
    evidence, count = scope.evidence, len(scope.answers)
    if type(symbol) is sp.Symbol and name not in ("infimum", "supremum"):
        # In a limit the small values, at which a law such as Binomial(n, 1/n) may have no meaning, do not matter.
        scope.evidence &= assume(compare(symbol, ">", 0)) if name == "limit" else assume(integer=symbol)
    try:
        return ask(read.operand(node))
    except Unsolved:
        if unanswered is None:
            raise
        del scope.answers[count:]
        return ask(unanswered)
    finally:
        scope.evidence = evidence


def _is_better_unanswered(name: str, expression: sp.Basic, symbol: sp.Basic) -> bool:
    """Whether it is a question for a limit theorem, or one that may be monotone in the symbol."""
    queries = expression.atoms(Query)
    if len(queries) != 1:
        return False
    query = queries.pop()
    is_chain = any(isinstance(variable.law, MarkovChain) for variable in variables_in(query))
    if not issubclass(query.kind, CdfOf | ProbabilityOf):
        return name == "limit" and is_chain and query == expression and query.kind is MeanOf
    in_laws = [variable for variable in variables_in(query) if symbol in variable.law.free_symbols]
    if name != "limit":
        # The formula of a count's tail is short only near 0.
        far_tail = any(number.p > 2 * number.q for number in query.targets.atoms(sp.Rational))
        long_sum = query.has(SumOfTerms) or (far_tail and not sequences_in(query))
        of_counts = long_sum and are_discrete(in_laws)
        in_event = query.xreplace(dict.fromkeys(query.atoms(SumOfTerms), sp.Dummy())).has(symbol)
        return not in_laws or (of_counts and not in_event)
    single = [variable.law for variable in in_laws if variable not in sequences_in(query)]
    grows = any(not sp.Tuple(*law.parameters[1:]).has(symbol) for law in single)
    return query == expression and (grows or is_chain or query.has(SumOfTerms))
