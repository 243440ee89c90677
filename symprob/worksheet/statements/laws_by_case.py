"""A conditional law that is stated one case at a time: `X | Y = 0 ~ law`, then `X | Y = 1 ~ law`."""

from dataclasses import replace

from lark import Tree

from symprob.derivation.formula import Name, listed, relation
from symprob.errors import Invalid
from symprob.model.quantities import Quantity, join_events
from symprob.worksheet import collections
from symprob.worksheet.events import read_event
from symprob.worksheet.expressions import Reader
from symprob.worksheet.laws import with_book_laws
from symprob.worksheet.scope import is_event
from symprob.worksheet.statements.definitions import state_declaration
from symprob.worksheet.statements.premises import StatedPremise, bare_name
from symprob.worksheet.syntax.parser import Node, Statement, base_and_suffixes, members_of, offset_of
from symprob.worksheet.vocabulary import QUESTIONS


def is_law_in_one_case(statement: Statement, read: Reader) -> bool:
    """Whether new variables are given events, none of which is `X = x` for any x."""
    if not statement.given or statement.defines or statement.loops:
        return False
    return all(_is_case(item, read) for item in statement.given)


def _is_case(item: Node, read: Reader) -> bool:
    if item.data == "word":
        return not read.is_meaningless(item) and is_event(read(item))
    if item.data != "comparison" or (value := item.children[-1]).data != "word":
        return True
    name = bare_name(value)
    return name in read.scope.labels or not (read.is_free_name(value) or read.scope.is_symbol(name))


def state_law_in_one_case(statement: Statement, read: Reader) -> StatedPremise:
    """The variables are declared by the line that leaves no case out."""
    stems = [bare_name(word) for item in statement.items for word in members_of(base_and_suffixes(item)[0])]
    name, given = stems[0], statement.given
    condition, right = Tree("and", given) if given[1:] else given[0], with_book_laws(statement.right)
    if any(item.data == "word" and not read.is_undeclared(item) for item in statement.items):
        raise Invalid("worksheet.redeclared", name=name)
    items, earlier = read.scope.cases_so_far.pop(name, (statement.items, []))
    if items != statement.items:
        raise Invalid("worksheet.cases_missing", name=name)
    case, *others = (read_event(read, node) for node in (condition, *(test for test, _ in earlier)))

    def is_certain(event: Quantity) -> bool:
        given = replace(read.scope.evidence, events=(), samples=())
        return bool(QUESTIONS["P"](event, given=given).derived.value == 1)

    if others and not is_certain(~(case & join_events("or", others))):
        raise Invalid("worksheet.cases_overlap", name=name).at(offset_of(condition))
    law = collections.law_or_value(replace(read, symbols=True), right)
    if is_certain(join_events("or", [case, *others])):
        for test, branch in reversed(earlier):
            right = Tree("if_else", [test, branch, right])
        state_declaration(replace(statement, right=right, given=[]), read)
    else:
        read.scope.cases_so_far[name] = items, [*earlier, (condition, right)]
    return "declare", relation(listed(map(Name, stems)), "|", case, "~", law)
