"""Rewriting the forms whose meaning turns on what the problem has defined: D(X), f(x), E|X|, 6[1 - x], XY."""

from typing import TYPE_CHECKING

import sympy as sp
from lark import Tree

from symprob.families.copies import Copies
from symprob.families.whole_line import Normal
from symprob.model.processes import CountingProcess
from symprob.model.quantities import Quantity
from symprob.model.sequences.series import Series
from symprob.model.variables import Variable
from symprob.worksheet.scope import DeclaredTerms, DefinedFunction, canonical_name, is_event, is_random
from symprob.worksheet.spellings.run_together import split_word
from symprob.worksheet.spellings.summation import with_sums_read
from symprob.worksheet.syntax.parser import Node, base_and_suffixes, call_node, is_square, members_of, with_suffixes
from symprob.worksheet.vocabulary import (
    BRACKETLESS_FUNCTIONS,
    FUNCTIONS_OF_LAWS,
    MOMENT_LETTERS,
    QUESTIONS,
    SHORT_NAMES,
    YIELDING_NAMES,
)

if TYPE_CHECKING:
    from symprob.worksheet.expressions import Reader


def as_meant(read: "Reader", node: Node) -> Node:
    """The node with its calls and products made plain. Its parts are rewritten when they are read."""
    if node.data == "exponentiation" and node.children[1].data == "set" and len(node.children[1].children) == 1:
        base, braces = node.children
        node = Tree("exponentiation", [base, Tree("group", [Tree("items", braces.children)])])
    node = with_sums_read(read, _with_event_braces_read(node))
    if node.data != "juxtaposition":
        return _with_rank_read(split_word(read, _with_square_brackets_read(read, node)))
    factors: list[Node] = []
    # Braces after a factor may be those of a call, as in P{X = 0, Y = 1}.
    for part in (child if child.data == "set" else as_meant(read, _rounded(child)) for child in node.children):
        for factor in part.children if part.data == "juxtaposition" else [part]:
            if factors and (joined := _applied_to(read, factors[-1], factor)):
                factors[-1] = joined
            else:
                factors.append(factor)
    return Tree("juxtaposition", factors) if len(factors) > 1 else factors[0]


def _with_rank_read(node: Node) -> Node:
    """X₍ₖ₎ is sorted(X)[k], and X²₍ₖ₎ is its square."""
    if node.data != "order_statistic":
        return node
    sequence, powers = node.children[0], []
    if sequence.data == "superscript":
        sequence, powers = sequence.children[0], [sequence]
    callee = next(sequence.scan_values(bool)).update(value="sorted")
    return with_suffixes(Tree("index", [call_node(callee, [sequence]), node.children[1]]), powers)


def _with_event_braces_read(node: Node) -> Node:
    """The node, with round brackets for the braces of an event such as {X > 1} or {X = 0, Y = 1}."""
    if node.data != "set" or not all(item.data == "comparison" for item in node.children):
        return node
    return Tree("group", [Tree("items", [Tree("and", node.children)] if node.children[1:] else node.children)])


def is_scaled_deviation(read: "Reader", root: Node, after: Node) -> bool:
    """Whether it is √n(T − θ) for a sample size n, or √2(X + Y) for normal terms.

    Under the root, a deviation of either sign would have no value.
    """
    sizes = {str(variable.law.length) for variable in read.scope.evidence.declared if isinstance(variable.law, Copies)}
    radicand, inside = root.children[1], members_of(after)
    if root.children[0] != "√" or after.data != "group" or inside[1:]:
        return False
    if radicand.data == "number":
        return _is_linear_in_normal(read.operand(after))
    if radicand.data != "word" or radicand.children[0] not in sizes:
        return False
    if inside[0].data != "addition" or inside[0].children[1] not in ("-", "−"):
        return False
    statistic = inside[0].children[0]
    return any(statistic.find_data("call")) or is_random(read.operand(statistic))


def _is_linear_in_normal(value: object) -> bool:
    if not isinstance(value, Quantity):
        return False
    terms = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(value.number))
    return any(isinstance(term, Variable) and isinstance(term.law, Normal) for term in terms)


def _applied_to(read: "Reader", before: Node, after: Node) -> Node | None:
    """The two factors as one call, if the first is the name of a function."""
    if before.data == "root" and (inner := _applied_to(read, before.children[1], after)):
        return Tree("root", [before.children[0], inner])
    if is_square(before) and before.children[0].children[0] in BRACKETLESS_FUNCTIONS:
        inner = _applied_to(read, before.children[0], after)
        return with_suffixes(inner, [before]) if inner and not base_and_suffixes(inner)[1] else None
    if (indicator := _indicator(read, before, after)) is not None:
        return indicator
    if before.data != "word":
        return None
    token, (lead, suffixes) = before.children[0], base_and_suffixes(after)
    if lead.data == "modulus" and token in MOMENT_LETTERS and read.is_undeclared(before):
        return Tree("moment", [token, after])
    is_function = token in BRACKETLESS_FUNCTIONS and read.is_undeclared(before)
    if is_function and after.data in ("word", "number", "modulus", "index"):
        return Tree("bracketless", [token, after])
    if lead.data not in ("group", "conditioned", "set"):
        return None
    parts = [lead.children] if lead.data == "set" else [part.children for part in lead.children]
    letter, _, subject = token.partition("_")
    variable = Tree("word", [token.update(value=subject)])
    if subject and letter in FUNCTIONS_OF_LAWS and read.is_undeclared(before) and _is_variable(read, variable):
        callee = token.update(value=FUNCTIONS_OF_LAWS[letter])
        return with_suffixes(call_node(callee, [variable, *parts[0]], *parts[1:]), suffixes)
    defined = isinstance(read.stored(canonical_name(token)), DefinedFunction | CountingProcess)
    if defined or is_function or _is_short_name(read, before, parts[0]):
        return with_suffixes(call_node(token, *parts), suffixes)
    return None


def _is_variable(read: "Reader", word: Node) -> bool:
    """Whether the word is one variable or term. The XY of f_XY is a pair, and no product."""
    return split_word(read, word).data in ("word", "index") and mentions_variable(read, word)


def _indicator(read: "Reader", before: Node, after: Node) -> Node | None:
    """I(A), I(X > 1) or 1{X > 1}, as the choice between 1 and 0."""
    is_letter = before.children == ["I"] and read.is_undeclared(before)
    if after.data not in ("group", "set") or not (is_letter or before.children == ["1"]):
        return None
    event, *others = members_of(after) if after.data == "group" else after.children
    is_named = event.data == "word" and is_event(read.stored(canonical_name(event.children[0])))
    if others or not (is_named or event.data in ("comparison", "and", "or", "in")):
        return None
    return Tree("if_else", [event, *(Tree("number", [before.children[0].update(value=digit)]) for digit in "10")])


def _is_short_name(read: "Reader", word: Node, arguments: list[Node]) -> bool:
    """Whether the word is a book's name for a function. Where it may be a new symbol, the arguments must fit it."""
    name = SHORT_NAMES.get(canonical_name(word.children[0]))
    if name is None or not read.is_undeclared(word):
        return False
    if name in ("Corr", "binomial"):
        return len(arguments) == 2
    return not read.symbols or name not in QUESTIONS or any(mentions_variable(read, item) for item in arguments)


def mentions_variable(read: "Reader", node: Node) -> bool:
    parts = (split_word(read, word) for word in node.find_data("word"))
    return any(is_random(read.stored(canonical_name(token))) for part in parts for token in part.scan_values(bool))


def _with_square_brackets_read(read: "Reader", node: Node) -> Node:
    """The node with `D[X]` as a call, `6[1 - x]` as a product, and `[E(X)]^2` as a power."""
    base, suffixes = base_and_suffixes(node)
    if suffixes and suffixes[-1].data in ("exponentiation", "superscript") and base.data == "list":
        return with_suffixes(_rounded(base), suffixes)
    if (
        base.data == "call"
        and base.children[0] in YIELDING_NAMES
        and isinstance(read.stored(base.children[0]), Quantity)
    ):
        items, loops, *given = base.children[1].children
        if len(items.children) == 1 and not (loops.children or given or items.children[0].data == "comparison"):
            bracket = with_suffixes(Tree("group", [items]), suffixes)
            return as_meant(read, Tree("juxtaposition", [Tree("word", base.children[:1]), bracket]))
    for place, suffix in enumerate(suffixes):
        if suffix.data != "index":
            continue
        indexed, arguments = suffix.children
        if _is_question_name(read, indexed):
            return with_suffixes(Tree("call", [indexed.children[0], arguments]), suffixes[:place])
        if _is_factor_and_bracket(read, indexed, arguments):
            bracket = with_suffixes(Tree("group", arguments.children[:1]), suffixes[:place])
            return as_meant(read, Tree("juxtaposition", [indexed, bracket]))
    return node


def _is_question_name(read: "Reader", node: Node) -> bool:
    if node.data != "word":
        return False
    name = canonical_name(node.children[0])
    if name in QUESTIONS:
        return not isinstance(read.stored(name), DeclaredTerms | Series | list)
    # In a law, D[i] is more likely a term that was never declared.
    return SHORT_NAMES.get(name) in QUESTIONS and read.is_undeclared(node) and not read.symbols


def _is_factor_and_bracket(read: "Reader", factor: Node, arguments: Node) -> bool:
    """Whether `factor[...]` is a product. X[i - 1] for a single X is a slip, and stays an error."""
    items, loops, *given = arguments.children
    if given or loops.children or not _is_bracketed_term(items.children):
        return False
    if factor.data == "number":
        return True
    if any(part.data in ("list", "range", "loop") for part in factor.iter_subtrees()):
        return False
    names = (token for word in factor.find_data("word") for token in split_word(read, word).scan_values(bool))
    values = [read.stored(canonical_name(name)) for name in names]
    if any(value is None or isinstance(value, DeclaredTerms | Series | list | range | dict) for value in values):
        return False
    return factor.data != "word" or not any(map(is_random, values)) or mentions_variable(read, items)


def _is_bracketed_term(entries: list[Node]) -> bool:
    """Whether square brackets hold one sum or call. [X] and [X/2] are integer parts in many books, so are not read."""
    if len(entries) != 1:
        return False
    (entry,) = entries
    return entry.data in ("addition", "call") or (entry.data == "juxtaposition" and entry.children[-1].data == "group")


def _rounded(node: Node) -> Node:
    """The node, with round brackets for square ones that only group."""
    grouping = node.data == "list" and _is_bracketed_term(node.children)
    return Tree("group", [Tree("items", node.children)]) if grouping else node
