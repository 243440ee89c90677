"""The statements `assume` and `known`."""

from dataclasses import replace
from typing import Any

from symprob.derivation.formula import WholeSentence, listed
from symprob.errors import Invalid
from symprob.exact.logic import is_condition
from symprob.model.evidence import assume, known
from symprob.model.facts import assume_continuous
from symprob.model.open_moments import is_about_moments
from symprob.model.quantities import quantity
from symprob.model.sequences.series import Series
from symprob.worksheet import calls
from symprob.worksheet.expressions import Reader
from symprob.worksheet.spellings.run_together import split_word
from symprob.worksheet.statements.differing_terms import declare_known
from symprob.worksheet.statements.premises import StatedPremise, add_evidence, bare_name
from symprob.worksheet.syntax.parser import Node, Statement, offset_of


def state_assumption(statement: Statement, outer: Reader) -> StatedPremise:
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
        add_evidence(read.scope, assume(stated))
        written.append(stated.written)
    return "assume", listed(written)


def state_continuity(statement: Statement, read: Reader) -> StatedPremise:
    """`assume continuous X`."""
    facts = [assume_continuous(read.operand(item)) for item in statement.items]
    add_evidence(read.scope, facts)
    return "assume", listed(fact.written for fact in facts)


def _make_constant_a_symbol(item: Node, read: Reader) -> None:
    """Make `pi` or `e` a symbol in a range that could otherwise say nothing, as in `0 < pi < 1`."""
    words = list(item.find_data("word"))
    if (
        item.data == "comparison"
        and len(words) == 1
        and read.is_undeclared(words[0])
        and bare_name(words[0]) in ("pi", "e")
    ):
        read.scope.symbol(bare_name(words[0]))


def state_kind_of_symbols(statement: Statement, read: Reader) -> StatedPremise:
    """`known s`, `assume integer n` and `assume real x`; the last two may give ranges too."""
    ranged = [item for item in statement.items if item.data == "comparison"]
    sequences = [item for item in statement.items if item.data == "index" and statement.keyword == "known"]
    words = [item for item in statement.items if item not in (*ranged, *sequences)]
    sides = [side for item in ranged for side in item.children[::2]]
    words += [side for side in sides if split_word(read, side).data == "word"]
    symbols = [read.scope.symbol(name) for name in dict.fromkeys(map(bare_name, words))]
    if statement.keyword == "known":
        declared = [declare_known(read, item) for item in sequences]
        add_evidence(read.scope, [known(*symbols), *(evidence for evidence, _ in declared)])
        return "assume", WholeSentence.of("worksheet.known", symbols=listed([*(x for _, x in declared), *symbols]))
    integer = statement.keyword == "assume integer"
    conditions = [quantity(replace(read, symbols=True).operand(item)) for item in ranged]
    add_evidence(read.scope, assume(*conditions, integer=symbols if integer else ()))
    if conditions:
        key = "worksheet.integers_with" if integer else "worksheet.reals_with"
        return "assume", WholeSentence.of(key, symbols=listed(symbols), conditions=listed(conditions))
    whole = "worksheet.integers" if symbols[1:] else "worksheet.integer"
    return "assume", WholeSentence.of(whole if integer else "worksheet.reals", symbols=listed(symbols))
