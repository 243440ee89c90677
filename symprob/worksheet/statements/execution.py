"""Carrying out a worksheet's statement: a question is answered, and a premise goes to the reader of its kind."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from symprob.derivation.answer import Answer
from symprob.derivation.formula import WholeSentence, listed
from symprob.errors import Invalid
from symprob.model import declarations
from symprob.model.evidence import Evidence
from symprob.model.quantities import join_events, quantity
from symprob.model.variables import variables_in
from symprob.questions.asking import require_fixed_moments
from symprob.questions.expressions import evaluate
from symprob.worksheet import calls
from symprob.worksheet.arguments import checked_call, keywords
from symprob.worksheet.defined_functions import define_function, is_function_definition
from symprob.worksheet.expressions import Reader
from symprob.worksheet.processes import declare_recursion, is_recursion
from symprob.worksheet.scope import Scope, canonical_name
from symprob.worksheet.statements.assumptions import state_assumption, state_continuity, state_kind_of_symbols
from symprob.worksheet.statements.definitions import state_declaration, state_definition
from symprob.worksheet.statements.differing_terms import declare_in_open_loop, is_open_loop
from symprob.worksheet.statements.laws_by_case import is_law_in_one_case, state_law_in_one_case
from symprob.worksheet.statements.observations import state_observation
from symprob.worksheet.statements.premises import StatedPremise, add_evidence, bare_name, state_fact
from symprob.worksheet.statements.required_laws import is_required_law, state_required_law
from symprob.worksheet.syntax.parser import Statement, offset_of

_RELATIONS = ("comparison", "empty", "subset")


def is_question(statement: Statement) -> bool:
    return not statement.keyword and statement.right is None and statement.items[0].data not in _RELATIONS


def answer_question(statement: Statement, scope: Scope) -> Answer:
    """The answer to a question, or to arithmetic on questions and constants."""
    if len(statement.items) > 1 or statement.loops:
        raise Invalid("worksheet.one_question").at(offset_of([*statement.items, *statement.loops][1]))
    value = Reader(scope).operand(statement.items[0])
    if isinstance(value, Answer):
        require_fixed_moments(value, scope.evidence)
        return value
    if value.is_random:
        raise Invalid("worksheet.not_a_question")
    return evaluate(value, given=scope.evidence)


def state_premise(statement: Statement, scope: Scope) -> StatedPremise:
    """Add a premise, which is any statement but a question, to the problem."""
    read = Reader(scope)
    if statement.loops and statement.right is None and statement.keyword != "observe":
        raise Invalid("worksheet.unexpected", found="for").at(offset_of(statement.loops[0]))
    if statement.keyword:
        return _BY_KEYWORD[statement.keyword](statement, read)
    if statement.right is None and len(statement.items) == 1 and is_function_definition(read, statement.items[0]):
        return "define", define_function(read, statement.items[0])
    if statement.right is None:
        facts = replace(read, facts=True)
        return state_fact(join_events("comma", map(facts.operand, statement.items)), scope)
    if is_required_law(statement, read):
        return state_required_law(statement, read)
    if is_law_in_one_case(statement, read):
        return state_law_in_one_case(statement, read)
    recurs = is_recursion(read, statement)
    if recurs or is_open_loop(read, statement):
        sequences, line = (declare_recursion if recurs else declare_in_open_loop)(read, statement)
        add_evidence(scope, Evidence(declared=tuple(sequences)))
        return "define" if statement.defines else "declare", line
    return (state_definition if statement.defines else state_declaration)(statement, read)


def _introduce(
    make: Callable[[str], Any], singular: str, plural: str, statement: Statement, read: Reader
) -> StatedPremise:
    """`events A, B`, `partition A, B` or `unknown c`, with the keys of its sentences for one name and for several."""
    names = list(map(bare_name, statement.items))
    if any(len(name.split()) > 1 or "," in name for name in names):
        raise Invalid("worksheet.not_a_name")
    made = make(" ".join(names))
    values = [quantity(value) for value in (made if isinstance(made, tuple) else [made])]
    for name, value in zip(names, values, strict=True):
        read.scope.bind(name, value)
    read.scope.evidence &= Evidence(declared=tuple(variables_in(*(value.expression for value in values))))
    return "declare", WholeSentence.of(singular if len(values) == 1 else plural, names=listed(values))


def _learn(statement: Statement, read: Reader) -> StatedPremise:
    """`learn NaiveBayes(...)`, which declares a random variable for each column of a table."""
    from symprob.classifier import NaiveBayes

    item = statement.items[0]
    is_call = len(statement.items) == 1 and item.data == "call" and item.children[0] == "NaiveBayes"
    items, named = keywords(item.children[1].children[0].children if is_call else [])
    if len(items) != 1 or items[0].data != "text" or "target" not in named:
        raise Invalid("families.usage", forms='learn NaiveBayes("train.csv", target = Y)')
    numbers = replace(read, symbols=True)
    options = {
        name: quantity(numbers.operand(node)).number if name.endswith("smoothing") else calls.option(read, node)
        for name, node in named.items()
    }
    path, target = items[0].children[0][1:-1], str(options.pop("target"))
    model = checked_call("NaiveBayes", NaiveBayes, [], options).fit(read.scope.folders.file(path), target=target)
    variables = model.variables()
    for name, variable in variables.items():
        column = canonical_name(name) if name.isidentifier() else name
        read.scope.bind(column, variable)
        read.scope.learnt.add(column)
    add_evidence(read.scope, list(variables.values()))
    return "learn", WholeSentence.of("worksheet.learnt", file=path, target=target)


_BY_KEYWORD: dict[str, Callable[[Statement, Reader], StatedPremise]] = {
    "assume": state_assumption,
    "assume continuous": state_continuity,
    **dict.fromkeys(("assume integer", "assume real", "known"), state_kind_of_symbols),
    "events": partial(_introduce, declarations.events, "worksheet.event", "worksheet.events"),
    "variables": partial(_introduce, declarations.variables, "moment_facts.variable", "moment_facts.variables"),
    "partition": partial(_introduce, declarations.partition, "worksheet.partition", "worksheet.partition"),
    "unknown": partial(_introduce, declarations.unknown, "worksheet.one_unknown", "worksheet.unknown"),
    "observe": state_observation,
    "learn": _learn,
}
