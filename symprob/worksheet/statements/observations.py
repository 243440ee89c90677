"""The statement `observe`, with events, lists of data and tables of counts."""

from dataclasses import replace
from typing import Any

from lark import Tree

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, WholeSentence, abridged, listed, relation, total
from symprob.errors import Invalid
from symprob.families.distribution import Family, expression_of
from symprob.model.data.samples import Censored, GeneralSample
from symprob.model.declarations import declare
from symprob.model.evidence import Evidence, observe
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequences.series import Series
from symprob.model.variables import variables_in
from symprob.tables.observed_column import ColumnValues
from symprob.thresholds import worksheet as thresholds
from symprob.worksheet import collections
from symprob.worksheet.events import read_event
from symprob.worksheet.expressions import Reader
from symprob.worksheet.scope import canonical_name, is_event
from symprob.worksheet.statements.premises import StatedPremise, add_evidence, bare_name
from symprob.worksheet.statements.required_laws import named_law
from symprob.worksheet.syntax.parser import Node, Statement, members_of, offset_of


def state_observation(statement: Statement, outer: Reader) -> StatedPremise:
    written, laws = [], []
    for read in outer.loop_turns(statement.loops):
        for item in _with_list_brackets(statement.items):
            data = _observed_data(item, read)
            subject = read_event(read, item) if data is None else read.operand(item.children[0])
            if data is not None and (copy := _copy_of_combination(item.children[0], subject, read)) is not None:
                laws.append(relation(copy, "~", copy.expression.law))
                subject = copy
            seen = observe(subject, data)
            add_evidence(read.scope, seen)
            written += _as_written(seen, item, data, read)
    data = listed(abridged(written, thresholds.MOST_OBSERVATIONS_SHOWN))
    return "observe", WholeSentence.of(
        "worksheet.sample_of_combination", laws=listed(laws), data=data
    ) if laws else data


def _copy_of_combination(name: Node, subject: Any, read: Reader) -> Quantity | None:
    """A variable with the law of Z = X − Y, if X and Y share an open parameter, so that neither is a prior."""
    evidence = read.scope.evidence
    sources = variables_in(subject.expression) if name.data == "word" and isinstance(subject, Quantity) else ()
    if len(sources) < 2 or evidence.events or any(x.parents or not isinstance(x.law, Family) for x in sources):
        return None
    if not set.intersection(*(set(x.law.free_symbols) for x in sources)) - set(evidence.known):
        return None
    law = named_law(subject, evidence)
    return None if law is None else declare([(bare_name(name), None)], law)[0]


def _as_written(seen: Evidence, item: Node, data: Any, read: Reader) -> list[Formula]:
    """What was observed. A sequence lists its values, and a sample that was worked out from lists says how."""
    if data is None:
        return [event.written for event in seen.events]
    subject, _, right = item.children
    if seen.events and isinstance(data, list) and len(data) > thresholds.MOST_DECLARED_NAMES_SHOWN:
        terms = read.operand(subject).observed_terms(len(data))
        if not any(isinstance(value, Censored) for value in data):
            values = listed(abridged(data, thresholds.MOST_LIST_ITEMS_SHOWN), "()")
            return [relation(listed(abridged(terms, 2), "()"), "=", values)]
    if seen.samples and isinstance(data, list) and (formula := _sum_of_lists(right)):
        (sample,) = seen.samples
        entries = (book_number(x) for x in map(expression_of, data))
        values = listed(abridged(entries, thresholds.MOST_LIST_ITEMS_SHOWN))
        return [WholeSentence.of("worksheet.paired", variable=sample.subject, formula=formula, data=values)]
    return [*(event.written for event in seen.events), *(relation(s.subject, ":", s.written) for s in seen.samples)]


def _sum_of_lists(data: Node) -> Formula | None:
    """The formula x - y of data that are typed so, or as [x[i] - y[i] for i in ...]."""
    if data.data == "list" and [entry.data for entry in data.children] == ["addition", "loop"]:
        data, loop = data.children
        counter = Tree("arguments", [Tree("items", [Tree("word", loop.children[:1])]), Tree("loops", [])])
        terms = [x.children[0] if x.data == "index" and x.children[1] == counter else data for x in data.children[::2]]
    else:
        terms = data.children[::2]
    if data.data != "addition" or any(term.data != "word" for term in terms):
        return None
    first, *others = (Name(canonical_name(term.children[0])) for term in terms)
    return total([first, *(x if sign == "+" else -x for sign, x in zip(data.children[1::2], others, strict=True))])


def _with_list_brackets(items: list[Node]) -> list[Node]:
    """The items, with `X = 1, 3, 2` as `X = [1, 3, 2]`."""
    first, *others = items
    if not others or first.data != "comparison" or first.children[1:-1] != ["="]:
        return items
    subject, sign, value = first.children
    is_data = all(item.data in ("number", "negative", "multiplication") for item in (value, *others))
    return [Tree("comparison", [subject, sign, Tree("list", [value, *others])])] if is_data else items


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
    if isinstance(data, Series) and not isinstance(read.operand(subject), Series):
        # Arithmetic on lists, such as the differences of paired data.
        return [_datum(term, spelt=False) for term in data]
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
