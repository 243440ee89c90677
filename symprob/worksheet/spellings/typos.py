"""Refusing likely typos, such as `sinx`, `f(x)` and `e^2x`, that would be read as products or new symbols."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from symprob.errors import Invalid
from symprob.model.functions import FUNCTIONS
from symprob.worksheet.scope import DefinedFunction, Scope, canonical_name
from symprob.worksheet.spellings.book_forms import is_scaled_deviation
from symprob.worksheet.spellings.run_together import ways_to_split
from symprob.worksheet.syntax.parser import Node, base_and_suffixes, members_of, offset_of
from symprob.worksheet.vocabulary import (
    BRACKETLESS_FUNCTIONS,
    CALLEES,
    LETTERS,
    MOMENT_LETTERS,
    WHOLE_WORDS,
    unknown_function,
)

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader

_ALSO_SYMBOLS = {"gamma", "Phi", "min", "max", "floor", "ceil"}


def check_new_symbol(word: str, local: Collection[str], scope: Scope) -> None:
    """Refuse a function without its brackets, as in `sinx` and `ln2`.

    A usual name that could be a product with a local variable, as `xi` in a loop over `i`, is refused too.
    """
    name = canonical_name(word)
    for function in {*FUNCTIONS, *BRACKETLESS_FUNCTIONS} - _ALSO_SYMBOLS:
        argument = name.removeprefix(function)
        if argument != name and (argument in ("", *local) or argument.isdigit()):
            raise Invalid("worksheet.call_brackets", name=function)
    for parts in ways_to_split(word, {*local, *scope.names}.__contains__) if name in WHOLE_WORDS else ():
        if any(part in local for part in parts):
            raise Invalid("worksheet.run_together", name=word, meant="*".join(parts))


def check_power_base(read: "Reader", base: Node) -> None:
    """Refuse E(X - 1)^2, which is the mean of a square in some books and the square of a mean in others.

    Books differ too on the divisor of S².
    """
    if base.children == ["S"] and read.is_undeclared(base) and not read.symbols:
        raise Invalid("worksheet.bare_sample_variance")
    if base.data != "call" or canonical_name(base.children[0]) not in MOMENT_LETTERS:
        return
    name, items = canonical_name(base.children[0]), base.children[1].children[0].children
    if items[0].data == "addition" and not isinstance(read.stored(name), DefinedFunction):
        raise Invalid("worksheet.power_of_mean", name=name, sum=read.operand(items[0]).written)


def check_nothing_follows(node: Node) -> None:
    """Refuse a factor or a divisor after a function with no brackets: sin x/2 may be sin(x/2) or sin(x)/2."""
    last, _ = base_and_suffixes(node.children[-1] if node.data == "juxtaposition" else node)
    if last.data == "bracketless":
        raise Invalid("worksheet.call_brackets", name=str(last.children[0])).at(offset_of(last))


def check_juxtaposed(read: "Reader", before: Node, after: Node) -> None:
    """Refuse two factors side by side that are more likely to be a mistake than a product."""
    lead, _ = base_and_suffixes(after)
    if lead.data in ("number", "text", "table", "set", "list"):
        raise Invalid("worksheet.missing_operator").at(offset_of(after))
    if before.data == "moment" and lead.data not in ("moment", "call"):
        raise Invalid("worksheet.moment_extent", name=str(before.children[0])).at(offset_of(after))
    if lead.data not in ("bracketless", "call"):
        check_nothing_follows(before)
    is_open_root = before.data == "root" and before.children[1].data not in ("group", "call")
    if is_open_root and lead.data != "root" and not is_scaled_deviation(read, before, after):
        raise Invalid("worksheet.root_extent").at(offset_of(after))
    if before.data == "exponentiation":
        base, exponent = before.children
        if exponent.data == "negative" or (base.children == ["e"] and exponent.data == "number"):
            raise Invalid("worksheet.ambiguous_power").at(offset_of(after))
    if before.data == "word" and read.is_free_name(before):
        _check_not_called(read, before, lead)


def _check_not_called(read: "Reader", before: Node, lead: Node) -> None:
    """Refuse a free name that is used as a function of what follows it."""
    word = str(before.children[0])
    if word in CALLEES and word not in ("gamma", *LETTERS):
        raise Invalid("worksheet.call_brackets", name=word).at(offset_of(before))
    if lead.data == "conditioned" or word == "lg":
        raise unknown_function(word).at(offset_of(before))
    if lead.data == "group":
        single = len(members_of(lead)) == 1
        if not (read.symbols and single and (len(word) == 1 or any(lead.scan_values(lambda token: token == word)))):
            raise unknown_function(word).at(offset_of(before))
