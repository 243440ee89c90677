"""Calls: functions, aggregates, distributions and questions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import sympy as sp

from symprob.derivation.answer import Answer
from symprob.derivation.formula import applied
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import conjuncts, is_condition
from symprob.families import FAMILIES
from symprob.model.bare_variables import is_bare
from symprob.model.data.samples import sample
from symprob.model.dependence import assume_dependent
from symprob.model.evidence import assume
from symprob.model.facts import Fact, assume_disjoint, assume_independent, query_quantity
from symprob.model.functions import FUNCTIONS, choice
from symprob.model.law_questions import IndependenceOf, ProbabilityOf, QuantileOf
from symprob.model.open_moments import MomentsLeftOpen
from symprob.model.process_terms import CountBy
from symprob.model.processes import CountingProcess
from symprob.model.quantities import Quantity, join_events, quantity, spelt_quantity
from symprob.model.question import Question
from symprob.model.sequences.series import Series
from symprob.model.variables import variables_in
from symprob.questions import FUNCTIONS_BY_NAME, kind_asked_by
from symprob.questions.inequalities import Implication
from symprob.questions.intervals_and_tests import HypothesisQuestion
from symprob.questions.probabilities import probability_kind
from symprob.tables.observed_column import column
from symprob.worksheet.any_length import aggregate_over_open_loops
from symprob.worksheet.arguments import check_usage, checked_call, keywords, local_symbols, signature_of
from symprob.worksheet.data_sets import data_statistic, total_of_lists
from symprob.worksheet.defined_functions import answer_at_variables, function_value, random_arguments_in
from symprob.worksheet.events import event_or_quantity, read_event
from symprob.worksheet.hypotheses import read_null, with_level_unnamed
from symprob.worksheet.laws import read_law, variable_of_table
from symprob.worksheet.nested_questions import SYMBOL_PLACES, nested_question
from symprob.worksheet.new_letters import with_new_letters
from symprob.worksheet.processes import call_process
from symprob.worksheet.scope import DeclaredTerms, DefinedFunction, canonical_name
from symprob.worksheet.spellings.book_forms import as_meant
from symprob.worksheet.syntax.parser import Node, members_of, offset_of
from symprob.worksheet.vocabulary import AGGREGATES, LETTERS, PROCESS_NAMES, QUESTIONS, SHORT_NAMES

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_WORD_OPTIONS = ("approx", "method", "side")
_OF_NOTHING = {"sum": 0, "count": 0, "product": 1, "any": False, "all": True}


def call(read: "Reader", callee: str, arguments: Node) -> Any:
    name = LETTERS.get(callee) or canonical_name(callee)
    items, loops, *after_bar = (part.children for part in arguments.children)
    if isinstance(read.stored(name), DefinedFunction) and not loops and not after_bar:
        return function_value(read, name, items)
    if (name in PROCESS_NAMES or isinstance(read.stored(name), CountingProcess)) and not loops and not after_bar:
        return call_process(read, name, items)
    name = SHORT_NAMES.get(name, name)
    if not (loops or after_bar) and (statistic := data_statistic(read, name, items)) is not None:
        return statistic
    if name == "median" and len(items) == 1 and not (loops or after_bar or read.facts) and _is_sequence(read, items[0]):
        return read.operand(items[0]).median()
    if name in SYMBOL_PLACES and not loops:
        return nested_question(read, name, items, after_bar[0] if after_bar else [])
    if name in QUESTIONS and not loops:
        ask = partial(_question, name=name, items=items, after_bar=after_bar[0] if after_bar else [])
        return answer_at_variables(read, arguments, ask) if random_arguments_in(read, arguments) else ask(read)
    if after_bar:
        raise Invalid("worksheet.bar").at(offset_of(after_bar[0][0]))
    if name in AGGREGATES:
        return _aggregate(read, name, items, loops)
    if loops:
        raise Invalid("worksheet.unexpected", found="for").at(offset_of(loops[0]))
    return _plain_call(read, name, items)


def _plain_call(read: "Reader", name: str, items: list[Node]) -> Any:
    """A call that takes neither a loop nor a condition."""
    if name in FUNCTIONS:
        return elementary(read, name, items)
    if name in FAMILIES:
        return read_law(read, name, *items)
    if name == "sample":
        (items, named), inner = keywords(items), replace(read, symbols=True)
        summaries = {keyword: inner.operand(node) for keyword, node in named.items()}
        return checked_call(name, sample, [inner.operand(item) for item in items], summaries)
    if name == "column":
        return from_file(read, name, items, column)
    raise Invalid("statistics.misplaced" if name == "fit" else "worksheet.misplaced", name=name)


def elementary(read: "Reader", name: str, items: list[Node]) -> Any:
    """A function such as `exp` or `abs` of its arguments."""
    values = [read.operand(item) for item in items]
    if any(isinstance(value, Answer) for value in values):
        values = list(map(read.with_unknowns_solved, values))
    return FUNCTIONS[name](*values)


def root(read: "Reader", sign: str, radicand: Node) -> Any:
    """A square root, or the real cube root, which a negative number has too."""
    if as_meant(read, radicand).data in ("juxtaposition", "exponentiation", "superscript"):
        raise Invalid("worksheet.root_extent")
    if sign == "√":
        return elementary(read, "sqrt", [radicand])
    value, third = quantity(read.operand(radicand)), sp.Rational(1, 3)
    if value.number.is_Rational:
        real = abs(value) ** third * (-1 if value.number.numerator < 0 else 1)
    else:
        real = choice(value >= 0, value**third, -((-value) ** third))
    return spelt_quantity(real.expression, applied("∛", value), real.domain)


def _question(read: "Reader", name: str, items: list[Node], after_bar: list[Node]) -> Any:
    """The answer or, inside a fact, the question left unanswered."""
    function, inner = QUESTIONS[name], replace(read, symbols=False, facts=False)
    kind = kind_asked_by(function) if name in FUNCTIONS_BY_NAME else Question
    parameters = signature_of(function).parameters.values()
    allowed = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - {"given"}
    items, named = keywords(with_level_unnamed(items) if name in ("test", "power") else items, allowed)
    after_bar, late = keywords(after_bar, allowed & {"approx"})
    named |= late
    if kind.letter and len(items) == 1 and after_bar[1:] and inner.is_meaningless(after_bar[-1]):
        # In pdf(Y | X = x, y) the last letter can only be the point.
        items, after_bar = [*items, after_bar[-1]], after_bar[:-1]
    if kind.letter and len(items) == 2 and not read.facts:
        inner = inner.with_locals(local_symbols([word for word in members_of(items[1]) if inner.is_meaningless(word)]))
    counts: list[Quantity] = []
    if not read.facts:
        inner, counts = with_new_letters(inner, kind, items, after_bar)
    values = [_argument(inner, kind, item) for item in items]
    conditions = [_condition(inner, node, bare=kind is not Question and not read.facts) for node in after_bar]
    if read.facts:
        kind = probability_kind(option(read, named.pop("approx"))) if "approx" in named else kind
        if named or kind is Question:
            raise Unsolved("worksheet.fact_kind", name=name)
        check_usage(name, function, values, {})
        return query_quantity(kind, values, conditions or None)
    options = {key: option(inner, node) if key in _WORD_OPTIONS else inner.operand(node) for key, node in named.items()}
    known = [count for condition in conditions for count in _letters_for_counts(condition)]
    counts += [*known, *(_letters_for_counts(values[0]) if kind is ProbabilityOf and values else ())]
    given = [read.scope.evidence, assume(*(count >= 0 for count in known), integer=counts), *conditions]
    try:
        answer = checked_call(name, function, values, {**options, "given": given})
    except MomentsLeftOpen as gap:
        if gap.answer is None:
            raise
        # They may cancel, as E(X) does in E((X - E(X))^2). The whole statement's answer is tested for them.
        answer = gap.answer
    read.scope.answers.append(answer)
    return answer


def is_relation_of_variables(node: Node) -> bool:
    return bool(node.data == "call" and node.children[0] in ("independent", "dependent", "disjoint"))


def relation_of_variables(read: "Reader", node: Node) -> Fact:
    """`independent(...)`, `dependent(...)` or `disjoint(...)`, as something that is assumed or claimed."""
    name, arguments = node.children
    items, _, *after_bar = (part.children for part in arguments.children)
    parts = [(read_event if name == "disjoint" else event_or_quantity)(read, item) for item in items]
    if name != "independent" and after_bar:
        raise Invalid("worksheet.bar").at(offset_of(after_bar[0][0]))
    if name != "independent":
        return (assume_disjoint if name == "disjoint" else assume_dependent)(*parts)
    given = join_events("comma", map(partial(read_event, read), after_bar[0])) if after_bar else None
    return assume_independent(*parts, given=given)


def _letters_for_counts(event: Any) -> list[Quantity]:
    """The k of N(t) = k, which is a whole number unless it is a time or a rate too."""
    parts = conjuncts(event.expression) if isinstance(event, Quantity) and is_condition(event.expression) else ()
    equations = [part.args for part in parts if isinstance(part, sp.Eq) and isinstance(part.lhs, CountBy)]
    letters = ((count, k) for count, k in equations if k.is_Symbol and not variables_in(k))
    return [quantity(k) for count, k in letters if not sp.Tuple(count.place, count.process.law.rate).has(k)]


def _argument(read: "Reader", kind: type[Question[Any]], node: Node) -> Any:
    if issubclass(kind, HypothesisQuestion):
        return read_null(read, node)
    if kind is Implication:
        as_fact = replace(read, facts=True)
        return relation_of_variables(read, node) if is_relation_of_variables(node) else as_fact.operand(node)
    if kind is ProbabilityOf:
        return read_event(read, node)
    if kind is IndependenceOf:
        return event_or_quantity(read, node)
    if kind is QuantileOf and (variable := variable_of_table(read, node)) is not None:
        return variable
    return read(node) if kind.letter and node.data == "group" else read.operand(node)


def _condition(read: "Reader", node: Node, *, bare: bool) -> Any:
    """An event or, if it may be `bare`, a variable or a sequence."""
    value = read_event(read, node)
    value = quantity(value) if isinstance(value, Answer) else value
    if bare and is_bare(value):
        return value
    try:
        return join_events("comma", [value])
    except Invalid as error:
        raise error.at(offset_of(node)) from None


def _is_sequence(read: "Reader", node: Node) -> bool:
    """Whether the node is a list, or the name of one or of a sequence, or a part of one."""
    if node.data == "index":
        return any(index.data == "range" for index in node.children[1].children[0].children)
    named = read.stored(canonical_name(node.children[0])) if node.data == "word" else None
    return node.data == "list" or isinstance(named, list | Series | DeclaredTerms)


def _aggregate(read: "Reader", name: str, items: list[Node], loops: list[Node]) -> Any:
    if name in ("highest", "lowest"):
        if len(items) != 2 or loops or not isinstance(sequence := read.operand(items[0]), Series):
            raise Invalid("families.usage", forms=f"{name}(sequence, count)")
        return AGGREGATES[name](sequence, read.integer(items[1]))
    if loops and len(items) > 1:
        raise Invalid("families.usage", forms=f"{name}(term for i in 1..n)")
    if loops and (found := aggregate_over_open_loops(read, name, items[0], loops)) is not None:
        return found
    if name == "first" and loops:
        return _first_in_loop(read, items[0], loops)
    values = read.value_per_turn(items[0], loops) if loops else [read(item) for item in items]
    if not loops and len(values) == 1:
        if name == "sum" and (found := total_of_lists(read, items[0], values[0])) is not None:
            return found
        if isinstance(values[0], Series):
            return AGGREGATES[name](values[0])
        if not isinstance(values[0], list | range):
            raise Invalid("worksheet.aggregate", name=name)
        values = list(values[0])
    return FUNCTIONS[name](*values) if name in FUNCTIONS and values and not loops else _aggregate_of(name, values)


def _aggregate_of(name: str, values: list[Any]) -> Any:
    if not values and name in _OF_NOTHING:
        return quantity(_OF_NOTHING[name])
    if name == "sum" and all(isinstance(value, Answer) for value in values):
        return sum(values[1:], values[0])
    return AGGREGATES[name](Series(values))


def _first_in_loop(read: "Reader", event: Node, loops: list[Node]) -> Any:
    """`first(event for i in j..k)`, whose value is one of the loop's own indices."""
    _, span, *tests = loops[0].children
    if tests or loops[1:] or not isinstance(indices := read(span), range):
        raise Invalid("families.usage", forms="first(event for i in 1..inf)")
    return AGGREGATES["first"](Series(read.value_per_turn(event, loops), indices.start))


def option(read: "Reader", node: Node) -> Any:
    """An option's value, in which a word is text."""
    if node.data == "list":
        return [option(read, item) for item in node.children]
    if node.data == "word":
        return str(node.children[0]).strip("`")
    value = quantity(read.operand(node)).expression
    return value.name if node.data == "text" else int(value) if value.is_Integer else value


def from_file(read: "Reader", name: str, items: list[Node], reader: Callable[..., Any]) -> Any:
    """`reader` of a file whose path is relative to the worksheet."""
    items, named = keywords(items)
    values = [option(read, item) for item in items]
    if not values or not isinstance(values[0], str):
        raise Invalid("worksheet.path", name=name)
    options = {keyword: option(read, node) for keyword, node in named.items()}
    return checked_call(name, reader, [read.scope.folders.file(values[0]), *values[1:]], options)
