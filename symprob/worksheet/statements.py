"""What each kind of statement adds to a problem, and the answer to a question."""

from dataclasses import replace
from typing import Any, Literal

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Dots, Formula, Listed, Name, abridged, listed, phrase, relation, show
from symprob.errors import Invalid
from symprob.exact.logic import is_condition
from symprob.families.distribution import Distribution
from symprob.families.tables import Draw
from symprob.inference.evaluation import evaluate
from symprob.model import declarations
from symprob.model.evidence import Evidence, assume, evidence, known, observe
from symprob.model.facts import Unknown, assume_disjoint, assume_independent
from symprob.model.quantities import Quantity, compared, joined, quantity
from symprob.model.samples import GeneralSample
from symprob.model.series import Series
from symprob.model.variables import Variable, variables_in
from symprob.tables.observations import Observations, aligned
from symprob.worksheet import calls, collections
from symprob.worksheet.expressions import Reader
from symprob.worksheet.parser import Node, Statement, offset_of
from symprob.worksheet.products import separated
from symprob.worksheet.scope import Scope, canonical

Said = tuple[Literal["declare", "define", "assume", "fact", "observe", "learn"], Formula | None]
"""The kind of a premise, and how it is written."""
_LONGEST_SPELT_SAMPLE = 50


def is_question(statement: Statement) -> bool:
    return not statement.keyword and statement.right is None and statement.items[0].data != "chain"


def answer(statement: Statement, scope: Scope) -> Answer:
    if len(statement.items) > 1 or statement.loops:
        raise Invalid("worksheet.one_question").at(offset_of([*statement.items, *statement.loops][1]))
    value = Reader(scope).single(statement.items[0])
    if isinstance(value, Answer):
        return value
    if value.is_random:
        raise Invalid("worksheet.not_a_question")
    return evaluate(value, given=scope.evidence)


def state(statement: Statement, scope: Scope) -> Said:
    """Carry out a statement that is not a question."""
    read = Reader(scope)
    if statement.loops and statement.right is None and statement.keyword != "observe":
        raise Invalid("worksheet.unexpected", found="for").at(offset_of(statement.loops[0]))
    if statement.keyword:
        return _BY_KEYWORD[statement.keyword](statement, read)
    if statement.right is None:
        facts = replace(read, facts=True)
        return _fact(joined("comma", map(facts.single, statement.items)), scope)
    return (_define if statement.defines else _declare)(statement, read)


def _add(scope: Scope, more: Any) -> None:
    added = evidence(more)
    scope.evidence &= added
    scope.premises.check(scope.evidence, added)


def _name(node: Node) -> str:
    if node.data != "word":
        raise Invalid("worksheet.not_a_name").at(offset_of(node))
    return canonical(node.children[0])


def _places(node: Node, read: Reader) -> list[declarations.Place]:
    if node.data == "group":
        return [place for part in node.children[0].children for place in _places(part, read)]
    if node.data != "index":
        return [(_name(node), None)]
    base, arguments = node.children
    index, *more = arguments.children[0].children
    indices = read(index) if index.data == "range" else [read.integer(index)]
    if more or not indices:
        raise Invalid("worksheet.not_a_sequence" if more else "model.empty_sequence").at(offset_of(index))
    return [(_name(base), number) for number in indices]


def _bind(scope: Scope, place: declarations.Place, value: Any) -> None:
    stem, index = place
    if index is None:
        scope.bind(stem, value)
    else:
        scope.bind_term(stem, index, quantity(value))


def _lines(lines: list[Formula]) -> Formula | None:
    """The turns of a loop, as the first and the last."""
    return lines[0] if len(lines) == 1 else Listed((lines[0], Dots(), lines[-1]) if len(lines) > 2 else tuple(lines))


def _declare(statement: Statement, outer: Reader) -> Said:
    assert statement.right is not None
    lines: list[Formula] = []
    made: list[Variable] = []
    for read in outer.looped(statement.loops):
        places = [place for item in statement.items for place in _places(item, read)]
        declarations.check_length(len(made) + len(places))
        law = collections.law_or_value(replace(read, symbols=True), statement.right)
        if not isinstance(law, Distribution):
            raise Invalid("families.not_a_law", value=law.written).at(offset_of(statement.right))
        if isinstance(law, Draw) and statement.loops:
            raise Invalid("worksheet.draw_in_loop").at(offset_of(statement.right))
        variables = declarations.declare(places, law)
        for place, variable in zip(places, variables, strict=True):
            _bind(read.scope, place, variable)
        made += [variable.expression for variable in variables]
        lines.append(relation(Listed(abridged(variables, 4), "()" if law.dimension > 1 else ""), "~", law))
    try:
        _add(outer.scope, Evidence(declared=tuple(made)))
    except Invalid as error:
        raise error.at(offset_of(statement.right)) from None
    return "declare", _lines(lines)


def _define(statement: Statement, outer: Reader) -> Said:
    assert statement.right is not None
    (target,) = statement.items
    lines: list[Formula] = []
    existing = outer.scope.names.get(_name(target)) if target.data == "word" else None
    if isinstance(getattr(existing, "expression", None), Unknown):
        return _fact(compared([existing, replace(outer, facts=True).single(statement.right)], ["=="]), outer.scope)
    if isinstance(existing, Quantity) and existing.is_random:
        raise Invalid("worksheet.assigned", name=_name(target))
    for read in outer.looped(statement.loops):
        declarations.check_length(len(lines) + 1)
        places, value = _places(target, read), aligned(read(statement.right))
        if isinstance(value, Distribution):
            raise Invalid("worksheet.law_as_value").at(offset_of(statement.right))
        if len(places) > 1 and not (isinstance(value, Series | list) and len(value) == len(places)):
            raise Invalid("model.sequence_data", sequence=_name(target.children[0]))
        for place, term in zip(places, value if len(places) > 1 else [value], strict=True):
            named = declarations.named(place, term) if isinstance(term, Quantity | Series | Answer) else term
            _bind(read.scope, place, named)
            lines.append(relation(Name(place[0], None if place[1] is None else show(place[1])), "=", _written(term)))
    return "define", _lines(lines)


def _written(value: Any) -> Formula:
    if isinstance(value, dict):
        return listed(abridged((relation(key, ":", item) for key, item in value.items()), 12), "{}")
    if isinstance(value, list | range):
        return listed(map(_written, abridged(value, 24) if isinstance(value, range) else value[:24]), "()")
    if isinstance(value, GeneralSample):
        raise Invalid("worksheet.misplaced", name="sample")
    return show(value)


def _fact(fact: Quantity, scope: Scope) -> Said:
    stated = evidence(fact)
    if stated.events and fact.is_random:
        raise Invalid("worksheet.bare_event")
    _add(scope, assume(fact))
    return "fact", fact.written


def _assume(statement: Statement, outer: Reader) -> Said:
    read, written = replace(outer, symbols=True, facts=True), []
    for item in statement.items:
        if item.data == "call" and item.children[0] in ("independent", "disjoint"):
            items, _, *after_bar = (part.children for part in item.children[1].children)
            events = [quantity(outer.single(node)) for node in items]
            if item.children[0] == "disjoint" and after_bar:
                raise Invalid("worksheet.bar").at(offset_of(after_bar[0][0]))
            given = {"given": joined("comma", map(outer.single, after_bar[0]))} if after_bar else {}
            stated: Any = (assume_disjoint if item.children[0] == "disjoint" else assume_independent)(*events, **given)
        else:
            _declare_constant(item, read)
            stated = quantity(read.single(item))
            if not is_condition(stated.expression):
                raise Invalid("worksheet.assumption").at(offset_of(item))
        _add(read.scope, assume(stated))
        written.append(stated.written)
    return "assume", listed(written)


def _declare_constant(item: Node, read: Reader) -> None:
    """Make `pi` or `e` a symbol in a range that could otherwise say nothing, as in `0 < pi < 1`."""
    words = list(item.find_data("word"))
    if item.data == "chain" and len(words) == 1 and read.is_new(words[0]) and _name(words[0]) in ("pi", "e"):
        read.scope.symbol(_name(words[0]))


def _symbols(statement: Statement, read: Reader) -> Said:
    ranged = [item for item in statement.items if item.data == "chain"]
    words = [item for item in statement.items if item.data != "chain"]
    sides = [side for item in ranged for side in item.children[::2]]
    words += [side for side in sides if separated(read, side).data == "word"]
    symbols = [read.scope.symbol(name) for name in dict.fromkeys(map(_name, words))]
    if statement.keyword == "known":
        _add(read.scope, known(*symbols))
        return "assume", phrase("worksheet.known", symbols=listed(symbols))
    integer = statement.keyword == "assume integer"
    conditions = [quantity(replace(read, symbols=True).single(item)) for item in ranged]
    _add(read.scope, assume(*conditions, integer=symbols if integer else ()))
    if conditions:
        key = "worksheet.integers_with" if integer else "worksheet.reals_with"
        return "assume", phrase(key, symbols=listed(symbols), conditions=listed(conditions))
    whole = "worksheet.integers" if symbols[1:] else "worksheet.integer"
    return "assume", phrase(whole if integer else "worksheet.reals", symbols=listed(symbols))


def _introduce(statement: Statement, read: Reader) -> Said:
    names = list(map(_name, statement.items))
    if any(len(name.split()) > 1 or "," in name for name in names):
        raise Invalid("worksheet.not_a_name")
    made = getattr(declarations, statement.keyword)(" ".join(names))
    values = [quantity(value) for value in (made if isinstance(made, tuple) else [made])]
    for name, value in zip(names, values, strict=True):
        read.scope.bind(name, value)
    read.scope.evidence &= Evidence(declared=tuple(variables_in(*(value.expression for value in values))))
    keys = {"events": "worksheet.events", "partition": "worksheet.partition", "unknown": "worksheet.unknown"}
    if len(values) == 1:
        keys = {"events": "worksheet.event", "unknown": "worksheet.one_unknown"}
    return "declare", phrase(keys[statement.keyword], names=listed(values))


def _observe(statement: Statement, outer: Reader) -> Said:
    written = []
    for read in outer.looped(statement.loops):
        for item in statement.items:
            data = _data(item, read)
            seen = observe(read.single(item)) if data is None else observe(read.single(item.children[0]), data)
            _add(read.scope, seen)
            written += [event.written for event in seen.events]
            written += [relation(sample.subject, ":", sample.written) for sample in seen.samples]
    return "observe", listed(abridged(written, 8))


def _data(item: Node, read: Reader) -> Any:
    """What is on the right of `X = ...`, if that is data and not a single value."""
    if item.data != "chain" or len(item.children) != 3 or item.children[1] not in ("=", "=="):
        return None
    subject, _, right = item.children
    data: Any
    if right.data == "table":
        labels = [quantity(read.beside(read.single(subject), pair.children[0])) for pair in right.children]
        if len({label.expression for label in labels}) < len(labels):
            raise Invalid("worksheet.repeated_count").at(offset_of(right))
        counts = [quantity(replace(read, symbols=True).single(pair.children[1])) for pair in right.children]
        return dict(zip((_datum(label, spelt=True) for label in labels), counts, strict=True))
    if right.data == "list" and not any(entry.data == "loop" for entry in right.children):
        observed = read.single(subject)
        data = [read.beside(observed, e) if e.data == "word" else read(e) for e in right.children]
    else:
        data = None if read.is_new(right) else read(right)
    if isinstance(data, collections.Members):
        raise Invalid("worksheet.sample_braces").at(offset_of(right))
    if isinstance(data, Observations):
        return data
    if isinstance(data, list):
        return [_datum(value, len(data) <= _LONGEST_SPELT_SAMPLE) for value in data]
    return data if isinstance(data, dict | range | GeneralSample) else None


def _datum(value: Any, spelt: bool) -> Any:
    if isinstance(value, Quantity) and value.is_random:
        raise Invalid("inference.random_point", point=value.written)
    return value.expression if isinstance(value, Quantity) and not (spelt and value.expression.is_number) else value


def _learn(statement: Statement, read: Reader) -> Said:
    from symprob.classifier import NaiveBayes

    item = statement.items[0]
    if len(statement.items) > 1 or item.data != "call" or item.children[0] != "NaiveBayes":
        raise Invalid("families.usage", forms='learn NaiveBayes("train.csv", target = Y)')
    items, named = calls.keywords(item.children[1].children[0].children)
    if len(items) != 1 or items[0].data != "text" or "target" not in named:
        raise Invalid("families.usage", forms='learn NaiveBayes("train.csv", target = Y)')
    numbers = replace(read, symbols=True)
    options = {
        name: quantity(numbers.single(node)).number if name.endswith("smoothing") else calls.option(read, node)
        for name, node in named.items()
    }
    path, target = items[0].children[0][1:-1], str(options.pop("target"))
    model = calls.applied("NaiveBayes", NaiveBayes, [], options).fit(read.scope.folders.file(path), target=target)
    variables = model.variables()
    for name, variable in variables.items():
        column = canonical(name) if name.isidentifier() else name
        read.scope.bind(column, variable)
        read.scope.learnt.add(column)
    _add(read.scope, list(variables.values()))
    return "learn", phrase("worksheet.learnt", file=path, target=target)


_BY_KEYWORD = {
    "assume": _assume,
    **dict.fromkeys(("assume integer", "assume real", "known"), _symbols),
    **dict.fromkeys(("events", "partition", "unknown"), _introduce),
    "observe": _observe,
    "learn": _learn,
}
