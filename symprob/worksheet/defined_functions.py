"""Functions that a worksheet defines, such as `f(x) = 3x^2` and `F(x) = cdf(X, x)`, at numbers and at variables."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.domain import Exclusion, domain_of
from symprob.derivation.formula import Formula, Name, applied, relation, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import negation, pieces_as_choices, substituted
from symprob.model.quantities import Quantity, quantity
from symprob.worksheet.arguments import local_symbols
from symprob.worksheet.scope import DefinedFunction, canonical_name, is_random
from symprob.worksheet.spellings.book_forms import as_meant
from symprob.worksheet.spellings.run_together import split_word
from symprob.worksheet.syntax.parser import Node, members_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


def is_function_definition(read: "Reader", node: Node) -> bool:
    """Whether the node is `f(x, y) = ...` with a new name. D(X) = 4, for a variable X, is a fact."""
    if node.data != "comparison" or len(node.children) != 3 or node.children[1] != "=":
        return False
    head = node.children[0]
    if head.data != "juxtaposition" or [part.data for part in head.children] != ["word", "group"]:
        return False
    name, brackets = head.children
    named = read.is_meaningless(name) and all(part.data == "word" for part in members_of(brackets))
    return named and as_meant(replace(read, symbols=True), head).data != "call"


def define_function(read: "Reader", node: Node) -> Formula:
    """Define the function, and give its definition as written."""
    head, _, body = node.children
    name, words = canonical_name(head.children[0].children[0]), members_of(head.children[1])
    parameters = local_symbols(words)
    if len(parameters) < len(words):
        raise Invalid("worksheet.repeated_option", name=str(words[-1].children[0]))
    value = replace(read, facts=True).with_locals(parameters).operand(body)
    scope = read.scope
    scope.bind(name, DefinedFunction(tuple(parameters), body, dict(scope.names), scope.evidence))
    return relation(applied(Name(name), *parameters.values()), "=", value.written)


def function_value(read: "Reader", name: str, items: list[Node]) -> Any:
    """The function's body at these arguments, with the names and the observations that its definition saw."""
    function: DefinedFunction = read.stored(name)
    if len(items) != len(function.parameters):
        raise Invalid("model.arity", function=name, wanted=len(function.parameters), given=len(items))
    arguments = dict(zip(function.parameters, map(read.operand, items), strict=True))
    evidence = replace(read.scope.evidence, events=function.evidence.events, samples=function.evidence.samples)
    scope = replace(read.scope, names=function.names, evidence=evidence)
    random = frozenset(parameter for parameter, value in arguments.items() if is_random(value))
    return type(read)(scope, arguments, facts=read.facts, random_arguments=random).operand(function.body)


def random_arguments_in(read: "Reader", node: Node) -> set[str]:
    """The parameters in the node for which a function was given random variables."""
    if not read.random_arguments:
        return set()
    parts = (split_word(read, word) for word in node.find_data("word"))
    return {canonical_name(token) for part in parts for token in part.scan_values(bool)} & read.random_arguments


def answer_at_variables(read: "Reader", arguments: Node, ask: Callable[["Reader"], Any]) -> Quantity:
    """A question's formula in a function's parameters, with the variables put in afterwards: F(X) is not P(X ≤ X)."""
    names = random_arguments_in(read, arguments)
    symbols = {name: sp.Symbol(_unused(name, read)) for name in names}
    variables = {symbols[name]: quantity(read.local[name]) for name in names}
    conditions = [condition for given in arguments.children[2:] for condition in given.children]
    if not all(_holds_where_formula_does(read, condition) for condition in conditions):
        raise Unsolved("worksheet.function_at_variable")
    inner = read.with_locals({name: quantity(symbol) for name, symbol in symbols.items()})
    answer = ask(replace(inner, facts=False, random_arguments=frozenset()))
    formula = answer.derived.value
    if not isinstance(formula, sp.Expr) or formula.has(sp.nan, sp.Integral, sp.Sum):
        raise Unsolved("worksheet.function_at_variable")
    values = {symbol: variable.number for symbol, variable in variables.items()}
    value = substituted(formula.replace(sp.Piecewise, _as_choice), values)
    ranges = [condition for condition in answer.ranges.conditions if condition.has(*values)]
    outside = [Exclusion(show(value), negation(substituted(condition, values))) for condition in ranges]
    return Quantity(value, show(value), domain_of(variables.values(), outside))


def _unused(name: str, read: "Reader") -> str:
    return _unused(f"{name}0", read) if name in read.scope.names else name


def _holds_where_formula_does(read: "Reader", condition: Node) -> bool:
    """Whether the condition stays possible. A formula for E(Y | X = x) says nothing of an x that X cannot take."""
    if not random_arguments_in(read, condition):
        return True
    if condition.data != "comparison" or len(condition.children) != 3 or condition.children[1] != "=":
        return False
    left, right = (quantity(read.operand(side)).expression for side in condition.children[::2])
    return bool(left == right) and not random_arguments_in(read, condition.children[0])


def _as_choice(*pieces: sp.Basic) -> sp.Expr:
    if pieces[-1].cond is not sp.true:
        raise Unsolved("worksheet.function_at_variable")
    return pieces_as_choices(*pieces)
