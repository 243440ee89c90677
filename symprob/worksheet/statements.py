"""Carrying out a worksheet's statements: declarations, definitions, facts, assumptions, observations and questions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Listed, Name, WholeSentence, abridged, listed, relation, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.logic import is_condition
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw
from symprob.families.processes import Process
from symprob.model import declarations
from symprob.model.evidence import Evidence, as_evidence, assume, known, observe
from symprob.model.facts import Query, Unknown
from symprob.model.open_moments import is_about_moments
from symprob.model.quantities import Quantity, comparison_event, join_events, quantity
from symprob.model.samples import GeneralSample
from symprob.model.sequences import Series
from symprob.model.variables import Place, Variable, variables_in
from symprob.questions.asking import require_fixed_moments
from symprob.questions.expressions import evaluate
from symprob.tables.observed_column import ColumnValues, require_no_gaps
from symprob.thresholds import worksheet as thresholds
from symprob.worksheet import calls, collections
from symprob.worksheet.any_length import OpenRange, UrnOfIntegers, declare_sequences, declared_range
from symprob.worksheet.arguments import applied, keywords
from symprob.worksheet.defined_functions import define_function, is_function_definition
from symprob.worksheet.differing_terms import declare_in_open_loop, declare_known, is_open_loop
from symprob.worksheet.events import read_event
from symprob.worksheet.expressions import Reader
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.parser import Node, Statement, members_of, offset_of
from symprob.worksheet.processes import declare_processes, declare_recursion, is_recursion
from symprob.worksheet.run_together import split_word
from symprob.worksheet.scope import Scope, canonical_name, is_event, is_random
from symprob.worksheet.vocabulary import MOMENT_LETTERS

StatedPremise = tuple[Literal["declare", "define", "assume", "fact", "observe", "learn"], Formula | None]
"""The kind of a premise, and how it is written."""


def is_question(statement: Statement) -> bool:
    return not statement.keyword and statement.right is None and statement.items[0].data != "comparison"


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
        return _state_fact(join_events("comma", map(facts.operand, statement.items)), scope)
    recurs = is_recursion(read, statement)
    if recurs or is_open_loop(read, statement):
        sequences, line = (declare_recursion if recurs else declare_in_open_loop)(read, statement)
        _add_evidence(scope, Evidence(declared=tuple(sequences)))
        return "define" if statement.defines else "declare", line
    return (_define if statement.defines else _declare)(statement, read)


def _add_evidence(scope: Scope, more: Any) -> None:
    added = as_evidence(more)
    scope.evidence &= added
    scope.premises.check(scope.evidence, added)


def _bare_name(node: Node) -> str:
    if node.data != "word":
        raise Invalid("worksheet.not_a_name").at(offset_of(node))
    return canonical_name(node.children[0])


def _places(node: Node, read: Reader) -> list[Place]:
    """The names on the left of `~` or `=`, each as its stem and its index or None."""
    if node.data == "group":
        return [place for part in node.children[0].children for place in _places(part, read)]
    if node.data != "index":
        return [(_bare_name(node), None)]
    base, arguments = node.children
    index, *more = arguments.children[0].children
    indices = read(index) if index.data == "range" else [read.integer(index)]
    if isinstance(indices, OpenRange):
        raise Unsolved("sequences.needs_number", sequence=indices.written).at(offset_of(index))
    if more or not indices:
        raise Invalid("worksheet.not_a_sequence" if more else "model.empty_sequence").at(offset_of(index))
    return [(_bare_name(word), number) for number in indices for word in members_of(base)]


def _bind(scope: Scope, place: Place, value: Any) -> None:
    stem, index = place
    if index is None:
        scope.bind(stem, value)
    else:
        scope.bind_term(stem, index, quantity(value))


def _loop_as_written(turns: list[Formula]) -> Formula:
    return turns[0] if len(turns) == 1 else Listed(abridged(turns, 2))


def _declare_rows(places: list[Place], law: Distribution, first: Node) -> list[Quantity]:
    """The variables; `(X, Y)[1..5]` is five separate draws of a pair."""
    if first.data != "index" or first.children[0].data != "group" or isinstance(law, Draw):
        return declarations.declare(places, law)
    width = len(members_of(first.children[0]))
    return [
        x for start in range(0, len(places), width) for x in declarations.declare(places[start : start + width], law)
    ]


def _declare(statement: Statement, outer: Reader) -> StatedPremise:
    """`X ~ law`."""
    assert statement.right is not None
    lines: list[Formula] = []
    made: list[Variable] = []
    right = with_book_laws(statement.right)
    for read in outer.loop_turns(statement.loops):
        spans = [declared_range(read, item) for item in statement.items]
        law = collections.law_or_value(_given_values(replace(read, symbols=True), statement.given), right)
        if not isinstance(law, Distribution | UrnOfIntegers):
            raise Invalid("families.not_a_law", value=law.written).at(offset_of(statement.right))
        if isinstance(law, Process):
            processes, line = declare_processes(read, statement.items, law)
            made, lines = made + processes, [*lines, line]
            continue
        if isinstance(law, UrnOfIntegers) or any(isinstance(span, OpenRange) for span in spans):
            sequences, line = declare_sequences(read, statement.items, law)
            made, lines = made + sequences, [*lines, line]
            continue
        places = [place for item in statement.items for place in _places(item, read)]
        declarations.check_length(len(made) + len(places))
        if isinstance(law, Draw) and statement.loops:
            raise Invalid("worksheet.draw_in_loop").at(offset_of(statement.right))
        variables = _declare_rows(places, law, statement.items[0])
        for place, variable in zip(places, variables, strict=True):
            _bind(read.scope, place, variable)
        made += [variable.expression for variable in variables]
        names = abridged(variables, thresholds.MOST_DECLARED_NAMES_SHOWN)
        if len(variables) > law.dimension > 1:
            rows = (listed(variables[k : k + law.dimension], "()") for k in range(0, len(variables), law.dimension))
            lines.append(relation(Listed(abridged(rows, 3)), "~", law))
        else:
            given = ["|", listed(made[-1].parents)] if statement.given and made[-1].parents else []
            lines.append(relation(Listed(names, "()" if law.dimension > 1 else ""), *given, "~", law))
    try:
        _add_evidence(outer.scope, Evidence(declared=tuple(made)))
    except Invalid as error:
        raise error.at(offset_of(statement.right)) from None
    return "declare", _loop_as_written(lines)


def _given_values(read: Reader, given: list[Node]) -> Reader:
    """The reader for the law in `Y | X ~ law` or `Y | X = x ~ law`, to which x is X."""
    values = {}
    for item in given:
        subject, *equated = item.children if item.data == "comparison" else [item]
        variable = replace(read, symbols=not equated).operand(subject)
        if not equated and not is_event(variable):
            continue
        if len(equated) != 2 or equated[0] != "=" or equated[1].data != "word" or not is_random(variable):
            raise Invalid("worksheet.conditional_law").at(offset_of(item))
        name = _bare_name(equated[1])
        stands_for_any = read.is_free_name(equated[1]) or read.scope.is_symbol(name)
        if name in read.scope.labels or name in read.local or not stands_for_any:
            raise Invalid("worksheet.conditional_law").at(offset_of(equated[1]))
        values[name] = variable
    return read.with_locals(values) if values else read


def _define(statement: Statement, outer: Reader) -> StatedPremise:
    """`name = expression`, which is a fact if the name is an unknown constant or a moment such as EX."""
    assert statement.right is not None
    (target,) = statement.items
    lines: list[Formula] = []
    existing = outer.scope.names.get(_bare_name(target)) if target.data == "word" else None
    if _states_a_moment(outer, target, statement.right):
        existing = replace(outer, facts=True).operand(target)
    if isinstance(getattr(existing, "expression", None), Unknown | Query):
        return _state_fact(
            comparison_event([existing, replace(outer, facts=True).operand(statement.right)], ["=="]), outer.scope
        )
    if isinstance(existing, Quantity) and existing.is_random:
        raise Invalid("worksheet.assigned", name=_bare_name(target))
    for read in outer.loop_turns(statement.loops):
        declarations.check_length(len(lines) + 1)
        places, value = _places(target, read), require_no_gaps(read(statement.right))
        if isinstance(value, Distribution):
            raise Invalid("worksheet.law_as_value").at(offset_of(statement.right))
        if len(places) > 1 and not (isinstance(value, Series | list) and len(value) == len(places)):
            raise Invalid("model.sequence_data", sequence=_bare_name(target.children[0]))
        for place, term in zip(places, value if len(places) > 1 else [value], strict=True):
            named = declarations.name_quantity(place, term) if isinstance(term, Quantity | Series | Answer) else term
            _bind(read.scope, place, named)
            lines.append(
                relation(Name(place[0], None if place[1] is None else show(place[1])), "=", _value_as_written(term))
            )
    return "define", _loop_as_written(lines)


def _states_a_moment(read: Reader, target: Node, right: Node) -> bool:
    """Whether the line is a fact such as `EX = 2.4`. `EX = E(X)` and `DX = X - Y` only define a name."""
    if target.data != "word" or target.children[0][0] not in MOMENT_LETTERS:
        return False
    if split_word(read, target).data != "moment":
        return False
    if any(isinstance(getattr(value, "expression", None), Unknown) for value in read.scope.names.values()):
        value = replace(read, facts=True)(right)
        return isinstance(value, Quantity) and (value.expression.has(Query) or not value.is_random)
    return not any(right.find_data("word"))


def _value_as_written(value: Any) -> Formula:
    if isinstance(value, dict):
        entries = (relation(key, ":", item) for key, item in value.items())
        return listed(abridged(entries, thresholds.MOST_TABLE_ENTRIES_SHOWN), "{}")
    if isinstance(value, list | range):
        items = value if isinstance(value, range) else map(_value_as_written, value)
        return listed(abridged(items, thresholds.MOST_LIST_ITEMS_SHOWN), "()")
    if isinstance(value, GeneralSample):
        raise Invalid("worksheet.misplaced", name="sample")
    return show(value)


def _state_fact(fact: Quantity, scope: Scope) -> StatedPremise:
    stated = as_evidence(fact)
    if stated.events and fact.is_random:
        raise Invalid("worksheet.bare_event")
    _add_evidence(scope, assume(fact))
    return "fact", fact.written


def _assume(statement: Statement, outer: Reader) -> StatedPremise:
    read, written = replace(outer, symbols=True, facts=True), []
    for item in statement.items:
        if calls.is_relation_of_variables(item):
            stated: Any = calls.relation_of_variables(outer, item)
        else:
            _make_constant_a_symbol(item, read)
            stated = read.operand(item)
            # What is assumed of a sequence with an unnamed law is assumed of that law.
            stated = quantity(
                stated[1] if isinstance(stated, Series) and is_about_moments(stated[1].expression) else stated
            )
            if not is_condition(stated.expression):
                raise Invalid("worksheet.assumption").at(offset_of(item))
        _add_evidence(read.scope, assume(stated))
        written.append(stated.written)
    return "assume", listed(written)


def _make_constant_a_symbol(item: Node, read: Reader) -> None:
    """Make `pi` or `e` a symbol in a range that could otherwise say nothing, as in `0 < pi < 1`."""
    words = list(item.find_data("word"))
    if (
        item.data == "comparison"
        and len(words) == 1
        and read.is_undeclared(words[0])
        and _bare_name(words[0]) in ("pi", "e")
    ):
        read.scope.symbol(_bare_name(words[0]))


def _assume_of_symbols(statement: Statement, read: Reader) -> StatedPremise:
    """`known s`, `assume integer n` and `assume real x`; the last two may give ranges too."""
    ranged = [item for item in statement.items if item.data == "comparison"]
    sequences = [item for item in statement.items if item.data == "index" and statement.keyword == "known"]
    words = [item for item in statement.items if item not in (*ranged, *sequences)]
    sides = [side for item in ranged for side in item.children[::2]]
    words += [side for side in sides if split_word(read, side).data == "word"]
    symbols = [read.scope.symbol(name) for name in dict.fromkeys(map(_bare_name, words))]
    if statement.keyword == "known":
        declared = [declare_known(read, item) for item in sequences]
        _add_evidence(read.scope, [known(*symbols), *(evidence for evidence, _ in declared)])
        return "assume", WholeSentence.of("worksheet.known", symbols=listed([*(x for _, x in declared), *symbols]))
    integer = statement.keyword == "assume integer"
    conditions = [quantity(replace(read, symbols=True).operand(item)) for item in ranged]
    _add_evidence(read.scope, assume(*conditions, integer=symbols if integer else ()))
    if conditions:
        key = "worksheet.integers_with" if integer else "worksheet.reals_with"
        return "assume", WholeSentence.of(key, symbols=listed(symbols), conditions=listed(conditions))
    whole = "worksheet.integers" if symbols[1:] else "worksheet.integer"
    return "assume", WholeSentence.of(whole if integer else "worksheet.reals", symbols=listed(symbols))


def _introduce(
    make: Callable[[str], Any], singular: str, plural: str, statement: Statement, read: Reader
) -> StatedPremise:
    """`events A, B`, `partition A, B` or `unknown c`, with the keys of its sentences for one name and for several."""
    names = list(map(_bare_name, statement.items))
    if any(len(name.split()) > 1 or "," in name for name in names):
        raise Invalid("worksheet.not_a_name")
    made = make(" ".join(names))
    values = [quantity(value) for value in (made if isinstance(made, tuple) else [made])]
    for name, value in zip(names, values, strict=True):
        read.scope.bind(name, value)
    read.scope.evidence &= Evidence(declared=tuple(variables_in(*(value.expression for value in values))))
    return "declare", WholeSentence.of(singular if len(values) == 1 else plural, names=listed(values))


def _observe(statement: Statement, outer: Reader) -> StatedPremise:
    written = []
    for read in outer.loop_turns(statement.loops):
        for item in statement.items:
            data = _observed_data(item, read)
            seen = observe(read_event(read, item)) if data is None else observe(read.operand(item.children[0]), data)
            _add_evidence(read.scope, seen)
            written += [event.written for event in seen.events]
            written += [relation(sample.subject, ":", sample.written) for sample in seen.samples]
    return "observe", listed(abridged(written, thresholds.MOST_OBSERVATIONS_SHOWN))


def _observed_data(item: Node, read: Reader) -> Any:
    """What is on the right of `X = ...`, if that is data and not a single value."""
    if item.data != "comparison" or len(item.children) != 3 or item.children[1] not in ("=", "=="):
        return None
    subject, _, right = item.children
    data: Any
    if right.data == "table":
        labels = [quantity(_observed_entry(read, subject, pair.children[0])) for pair in right.children]
        if len({label.expression for label in labels}) < len(labels):
            raise Invalid("worksheet.repeated_count").at(offset_of(right))
        counts = [quantity(replace(read, symbols=True).operand(pair.children[1])) for pair in right.children]
        keys = (label if is_event(label) else _datum(label, spelt=True) for label in labels)
        return dict(zip(keys, counts, strict=True))
    if right.data == "list" and not any(entry.data == "loop" for entry in right.children):
        data = [_observed_entry(read, subject, e) if e.data in ("word", "group") else read(e) for e in right.children]
    else:
        data = None if read.is_undeclared(right) else read(right)
    if isinstance(data, collections.Members):
        raise Invalid("worksheet.sample_braces").at(offset_of(right))
    if isinstance(data, ColumnValues):
        return data
    if isinstance(data, list):
        return [_datum(value, len(data) <= thresholds.LONGEST_SAMPLE_AS_TYPED) for value in data]
    return data if isinstance(data, dict | range | GeneralSample) else None


def _observed_entry(read: Reader, subject: Node, entry: Node) -> Any:
    """A value or a row of values, in which a new word is a label if its variable takes labels."""
    columns, cells = members_of(subject), members_of(entry)
    if len(columns) == len(cells) > 1:
        return tuple(_datum(_observed_entry(read, *pair), spelt=True) for pair in zip(columns, cells, strict=True))
    return read.compared_with(read.operand(subject), entry)


def _datum(value: Any, spelt: bool) -> Any:
    """One observed value, which must not be random. A number keeps its spelling if it is `spelt`."""
    if isinstance(value, Quantity) and value.is_random:
        raise Invalid("inference.random_point", point=value.written)
    return value.expression if isinstance(value, Quantity) and not (spelt and value.expression.is_number) else value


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
    model = applied("NaiveBayes", NaiveBayes, [], options).fit(read.scope.folders.file(path), target=target)
    variables = model.variables()
    for name, variable in variables.items():
        column = canonical_name(name) if name.isidentifier() else name
        read.scope.bind(column, variable)
        read.scope.learnt.add(column)
    _add_evidence(read.scope, list(variables.values()))
    return "learn", WholeSentence.of("worksheet.learnt", file=path, target=target)


_BY_KEYWORD: dict[str, Callable[[Statement, Reader], StatedPremise]] = {
    "assume": _assume,
    **dict.fromkeys(("assume integer", "assume real", "known"), _assume_of_symbols),
    "events": partial(_introduce, declarations.events, "worksheet.event", "worksheet.events"),
    "variables": partial(_introduce, declarations.variables, "moment_facts.variable", "moment_facts.variables"),
    "partition": partial(_introduce, declarations.partition, "worksheet.partition", "worksheet.partition"),
    "unknown": partial(_introduce, declarations.unknown, "worksheet.one_unknown", "worksheet.unknown"),
    "observe": _observe,
    "learn": _learn,
}
