"""Reading `known x[1..n]`, and `Y[i] ~ law` or `Y[i] = value` with `for i in 1..n`, where n is a symbol."""

from dataclasses import replace
from typing import TYPE_CHECKING

from symprob.derivation.formula import Formula, Name, relation, show
from symprob.errors import Invalid, Unsolved
from symprob.families.differing_terms import DifferingTerms
from symprob.families.distribution import Distribution
from symprob.model.declarations import name_quantity
from symprob.model.evidence import Evidence, known
from symprob.model.quantities import Quantity, quantity
from symprob.model.sequence_terms import loop_index
from symprob.model.sequences.known_sequences import declare_differing, known_sequence
from symprob.model.sequences.series import INDEX, Series
from symprob.model.sequences.symbolic_series import SymbolicSeries
from symprob.model.variables import Variable
from symprob.worksheet import collections
from symprob.worksheet.any_length import OpenRange, declared_range
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.scope import canonical_name
from symprob.worksheet.syntax.parser import Node, Statement, offset_of

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


def declare_known(read: "Reader", item: Node) -> tuple[Evidence, Formula]:
    """Bind `x[1..n]` as known constants, which at a numeric length are ordinary symbols."""
    span = declared_range(read, item)
    if item.children[0].data != "word" or not span or (span.low if isinstance(span, OpenRange) else span.start) != 1:
        raise Invalid("differing.known_range").at(offset_of(item))
    stem = canonical_name(item.children[0].children[0])
    if isinstance(span, OpenRange):
        terms = known_sequence(stem, span.high)
        read.scope.bind(stem, terms)
        return Evidence(declared=(terms.term.expression.sequence,)), terms.written
    symbols = [read.scope.symbol(f"{stem}{index}") for index in span]
    read.scope.bind(stem, series := Series(symbols, 1, Name(stem, INDEX)))
    return known(*symbols), series.written


def is_open_loop(read: "Reader", statement: Statement) -> bool:
    """Whether the statement declares or defines terms in one loop whose turns cannot be listed."""
    if len(statement.loops) != 1 or statement.loops[0].children[1].data != "range":
        return False
    return isinstance(replace(read, symbols=not statement.defines)(statement.loops[0].children[1]), OpenRange)


def declare_in_open_loop(read: "Reader", statement: Statement) -> tuple[list[Variable], Formula]:
    """Bind the sequence. Gives its variable, if it is a new one, and the statement as written."""
    read = replace(read, symbols=not statement.defines)
    word, span, *tests = statement.loops[0].children
    (item, *others), over, right = statement.items, read(span), statement.right
    indices = item.children[1].children[0].children if item.data == "index" else []
    is_general_term = [index.children for index in indices] == [[word]] and item.children[0].data == "word"
    if others or tests or statement.given or not (statement.defines or over.low == 1) or not is_general_term:
        raise Unsolved("sequences.needs_number", sequence=over.written).at(offset_of(span))
    stem = canonical_name(item.children[0].children[0])
    if statement.defines:
        index = loop_index(canonical_name(word))
        term = quantity(read.with_locals({canonical_name(word): quantity(index)}).operand(right))
        read.scope.bind(stem, name_quantity((stem, None), SymbolicSeries(term, index, over.low, over.high)))
        return [], relation(Name(stem, show(index)), "=", term)

    def law_at(index: Quantity) -> Distribution:
        law = collections.law_or_value(read.with_locals({canonical_name(word): index}), with_book_laws(right))
        if not isinstance(law, Distribution):
            raise Invalid("families.not_a_law", value=law.written).at(offset_of(right))
        return law

    terms = declare_differing(stem, law_at, over.high)
    read.scope.bind(stem, terms)
    sequence = terms.term.expression.sequence
    is_alike = not isinstance(sequence.law, DifferingTerms)
    return [sequence], relation(terms.written, "~", sequence.law) if is_alike else sequence.law.statement(stem)
