"""The statements that give a name its meaning: `X ~ law` and `name = expression`."""

from dataclasses import replace
from typing import Any

import sympy as sp
from lark import Tree

from symprob.derivation.answer import Answer
from symprob.derivation.formula import Formula, Listed, Name, abridged, as_decimal, listed, relation, show
from symprob.errors import Invalid, Unsolved
from symprob.families.distribution import Distribution, Family
from symprob.families.listed_laws import Draw
from symprob.families.processes import Process
from symprob.model import declarations
from symprob.model.data.samples import GeneralSample
from symprob.model.evidence import Evidence
from symprob.model.facts import Query, Unknown
from symprob.model.process_terms import PoissonTerm
from symprob.model.quantities import Quantity, comparison_event, quantity
from symprob.model.sequences.series import Series
from symprob.model.variables import Place, Variable
from symprob.tables.observed_column import require_no_gaps
from symprob.thresholds import worksheet as thresholds
from symprob.worksheet import collections
from symprob.worksheet.any_length import OpenRange, UrnOfIntegers, declare_sequences, declared_range
from symprob.worksheet.data_sets import formula_in_lists
from symprob.worksheet.expressions import Reader
from symprob.worksheet.generating_functions import identification, is_generating_function
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.processes import declare_processes, with_extinction
from symprob.worksheet.scope import Scope, canonical_name, is_event, is_random
from symprob.worksheet.spellings.book_forms import as_meant, mentions_variable
from symprob.worksheet.spellings.run_together import split_word
from symprob.worksheet.statements.premises import StatedPremise, add_evidence, bare_name, state_fact
from symprob.worksheet.statements.sums_and_mixtures import declare_by_parts
from symprob.worksheet.syntax.parser import Node, Statement, members_of, offset_of
from symprob.worksheet.vocabulary import MOMENT_LETTERS


def _places(node: Node, read: Reader) -> list[Place]:
    """The names on the left of `~` or `=`, each as its stem and its index or None."""
    if node.data == "group":
        return [place for part in node.children[0].children for place in _places(part, read)]
    if node.data != "index":
        return [(bare_name(node), None)]
    base, arguments = node.children
    index, *more = arguments.children[0].children
    indices = read(index) if index.data == "range" else [read.integer(index)]
    if isinstance(indices, OpenRange):
        raise Unsolved("sequences.needs_number", sequence=indices.written).at(offset_of(index))
    if more or not indices:
        raise Invalid("worksheet.not_a_sequence" if more else "model.empty_sequence").at(offset_of(index))
    return [(bare_name(word), number) for number in indices for word in members_of(base)]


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


def state_declaration(statement: Statement, outer: Reader) -> StatedPremise:
    """`X ~ law`."""
    assert statement.right is not None
    lines: list[Formula] = []
    made: list[Variable] = []
    right = with_book_laws(statement.right)
    first, *others = statement.items
    is_single = first.data == "word" and not (others or statement.loops or statement.given)
    if is_single and is_generating_function(right) and (sentence := declare_by_parts(outer, bare_name(first), right)):
        return "declare", sentence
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
        variables = _declare_rows(places, with_extinction(law, places[0][0]), first)
        for place, variable in zip(places, variables, strict=True):
            _bind(read.scope, place, variable)
        made += [variable.expression for variable in variables]
        names = abridged(variables, thresholds.MOST_DECLARED_NAMES_SHOWN)
        if is_generating_function(right):
            lines.append(identification(read, right, Listed(names)))
        elif len(variables) > law.dimension > 1:
            rows = (listed(variables[k : k + law.dimension], "()") for k in range(0, len(variables), law.dimension))
            lines.append(relation(Listed(abridged(rows, 3)), "~", law))
        else:
            # A named law with a random parameter is a conditional one, however it was typed.
            is_conditional = statement.given or (isinstance(law, Family) and is_single and not made[-1].parents[2:])
            given = ["|", listed(_conditions_of(made[-1]))] if is_conditional and made[-1].parents else []
            lines.append(relation(Listed(names, "()" if law.dimension > 1 else ""), *given, "~", law))
    try:
        add_evidence(outer.scope, Evidence(declared=tuple(made)))
    except Invalid as error:
        raise error.at(offset_of(statement.right)) from None
    return "declare", _general_term(statement, outer, right) or _loop_as_written(lines)


def _general_term(statement: Statement, outer: Reader, right: Node) -> Formula | None:
    """`Y[i] ~ N(a + b*x[i], 1) for i in 1..n` in terms of i, if its law takes entry i of some lists."""
    if len(statement.loops) != 1 or len(statement.items) != 1 or statement.given:
        return None
    (word, span, *tests), (item,) = statement.loops[0].children, statement.items
    entries = list(right.find_data("index"))
    stems = [_stem_at(node, word) for node in (item, *entries)]
    if tests or not entries or None in stems or not isinstance(turns := outer(span), range) or len(turns) < 3:
        return None
    lists = {stem: outer.stored(stem) for stem in filter(None, stems[1:])}
    if not all(type(values) is list and all(isinstance(x, Quantity) for x in values) for values in lists.values()):
        return None
    # The first turn is read again, with letters in the place of its numbers.
    index = Name(canonical_name(word))
    spelt = {stem: [Quantity(x.expression, Name(stem, index)) for x in values] for stem, values in lists.items()}
    read = outer.with_locals({**spelt, index.name: Quantity(quantity(turns[0]).expression, index)})
    law = collections.law_or_value(replace(read, symbols=True), right)
    if not isinstance(law, Family):
        return None
    return listed([relation(Name(str(stems[0]), index), "~", law), relation(index, "=", listed(abridged(turns, 3)))])


def _stem_at(node: Node, word: str) -> str | None:
    """The x of `x[word]`."""
    if node.data != "index" or node.children[0].data != "word":
        return None
    return bare_name(node.children[0]) if node.children[1].children[0].children == [Tree("word", [word])] else None


def _conditions_of(variable: Variable) -> list[sp.Basic]:
    """The parents of a variable, with a Poisson process as the counts and times that the law reads off it."""
    terms = list(sp.ordered(sp.Tuple(*variable.law.parameters).atoms(PoissonTerm)))
    return [x for parent in variable.parents for x in [term for term in terms if term.process == parent] or [parent]]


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
        name = bare_name(equated[1])
        stands_for_any = read.is_free_name(equated[1]) or read.scope.is_symbol(name)
        if name in read.scope.labels or name in read.local or not stands_for_any:
            raise Invalid("worksheet.conditional_law").at(offset_of(equated[1]))
        values[name] = variable
    return read.with_locals(values) if values else read


def state_definition(statement: Statement, outer: Reader) -> StatedPremise:
    """`name = expression`, which is a fact if the name is an unknown constant or a moment such as EX."""
    assert statement.right is not None
    (target,) = statement.items
    lines: list[Formula] = []
    existing = outer.scope.names.get(bare_name(target)) if target.data == "word" else None
    if _states_a_moment(outer, target, statement.right):
        existing = replace(outer, facts=True).operand(target)
    if isinstance(getattr(existing, "expression", None), Unknown | Query):
        return state_fact(
            comparison_event([existing, replace(outer, facts=True).operand(statement.right)], ["=="]), outer.scope
        )
    if isinstance(existing, Quantity) and existing.is_random:
        raise Invalid("worksheet.assigned", name=bare_name(target))
    for read in outer.loop_turns(statement.loops):
        declarations.check_length(len(lines) + 1)
        places, value = _places(target, read), require_no_gaps(read(statement.right))
        if isinstance(value, Distribution):
            raise Invalid("worksheet.law_as_value").at(offset_of(statement.right))
        if len(places) > 1 and not (isinstance(value, Series | list) and len(value) == len(places)):
            raise Invalid("model.sequence_data", sequence=bare_name(target.children[0]))
        for place, term in zip(places, value if len(places) > 1 else [value], strict=True):
            named = declarations.name_quantity(place, term) if isinstance(term, Quantity | Series | Answer) else term
            _bind(read.scope, place, named)
            name = Name(place[0], None if place[1] is None else show(place[1]))
            lines.append(_definition(name, term, read, statement.right))
    return "define", _loop_as_written(lines)


def _states_a_moment(read: Reader, target: Node, right: Node) -> bool:
    """Whether the line is a fact such as `EX = 2.4` or `P[A] = 0.3`. `EX = E(X)` only defines a name."""
    if target.data == "index":
        return as_meant(read, target).data == "call" and mentions_variable(read, target.children[1])
    if target.data != "word" or target.children[0][0] not in MOMENT_LETTERS:
        return False
    if split_word(read, target).data != "moment":
        return False
    if any(isinstance(getattr(value, "expression", None), Unknown) for value in read.scope.names.values()):
        value = replace(read, facts=True)(right)
        return isinstance(value, Quantity) and (value.expression.has(Query) or not value.is_random)
    return not any(right.find_data("word"))


def _definition(name: Name, value: Any, read: Reader, right: Node) -> Formula:
    """A name with its value. Arithmetic on lists is followed by its entries, as in y = 2x + 5 = (11, 19)."""
    if isinstance(value, Series) and (formula := formula_in_lists(read, right)):
        entries = [as_decimal(term.expression) for term in value.terms]
        return relation(name, "=", formula, "=", _value_as_written(entries))
    return relation(name, "=", _value_as_written(value))


def _value_as_written(value: Any) -> Formula:
    if isinstance(value, dict):
        entries = (relation(key, ":", item) for key, item in value.items())
        return listed(abridged(entries, thresholds.MOST_TABLE_ENTRIES_SHOWN), "{}")
    if isinstance(value, list | range):
        items = value if isinstance(value, range) else map(_value_as_written, value)
        return listed(abridged(items, thresholds.MOST_LIST_ITEMS_SHOWN), "()")
    if isinstance(value, GeneralSample):
        raise Invalid("worksheet.misplaced", name="sample")
    return declarations.with_extremes_in_full(show(value))
