"""Rewriting a formula's support as books print it: `k = 0, 1, 2, ...`, `x, y > 0` and `0 < x, y < 1`."""

from itertools import takewhile

from lark import Token, Tree

from symprob.errors import Invalid
from symprob.worksheet.syntax.parser import Node, members_of, offset_of

_BELOW, _ABOVE = ("<", "<=", "≤"), (">", ">=", "≥")


def plain_support(items: list[Node], variables: list[Node]) -> list[Node]:
    """The conditions, each of which is about its own variables and needs no neighbour to be read."""
    conditions: list[Node] = []
    rest = list(items)
    while rest:
        if shared := _shared_interval(rest, variables):
            conditions, rest = conditions + shared, rest[len(shared) :]
            continue
        item = rest.pop(0)
        subjects: list[Node] = []
        while item.data == "word" and rest:
            subjects, item = [*subjects, item], rest.pop(0)
        if item.data != "comparison" or item.children[0].data != "word":
            conditions += [*subjects, item]
            continue
        subject, sign, *sides = item.children
        while sign == "=" and rest and _continues_values(sides[-1], rest[0], variables):
            sides.append(rest.pop(0))
        conditions += [_condition(word, sign, sides) for word in (*subjects, subject)]
    return conditions


def _shared_interval(items: list[Node], variables: list[Node]) -> list[Node]:
    """A condition for each variable, if the items start with `a < x, y < b` or `a < x, y, z < b`."""
    between = list(takewhile(variables.__contains__, items[1:]))
    outer = [*items[:1], *items[len(between) + 1 :][:1]]
    match [item.children if item.data == "comparison" else [] for item in outer]:
        case [[low, above, first], [last, below, high]] if above in _BELOW and below in _BELOW and first != last:
            words = [first, *between, last]
            constant = not any(word in variables for end in (low, high) for word in end.find_data("word"))
            if constant and low != high and all(word in variables for word in words):
                return [Tree("comparison", [low, above, word, below, high]) for word in words]
    return []


def _continues_values(last: Node, node: Node, variables: list[Node]) -> bool:
    """Whether the node is one more of the listed values. A variable can be only the last, as in y = 1, ..., x."""
    is_event = node.data in ("comparison", "and", "or", "not", "in", "not_in", "group")
    return not is_event and (node not in variables or last.data == "dots")


def _condition(word: Node, sign: Token, sides: list[Node]) -> Node:
    if sign != "=" or any(isinstance(side, Token) for side in sides):
        return Tree("comparison", [word, sign, *sides])
    if any(side.data == "dots" for side in sides):
        low, high = ends_of_run(sides)
        at_most = sign.update(value="<=")
        return Tree("comparison", [low, at_most, word, at_most, high] if high else [word, sign.update(value=">="), low])
    if sides[1:]:
        return Tree("in", [word, Tree("set", sides)])
    return Tree("in", [word, *sides]) if sides[0].data == "range" else Tree("comparison", [word, sign, *sides])


def ends_of_run(values: list[Node]) -> tuple[Node, Node | None]:
    """The first and the last of `1, 2, ..., n`, which must rise by ones. `0, 1, ...` has no last."""
    gap = [value.data for value in values].index("dots")
    before, after = values[:gap], values[gap + 1 :]
    runs = bool(before) and all(_is_after(value, before[0], steps) for steps, value in enumerate(before[1:], 1))
    if not runs or after[1:]:
        raise Invalid("worksheet.dots").at(offset_of(values[gap]))
    return before[0], after[0] if after else None


def _is_after(value: Node, first: Node, steps: int) -> bool:
    """Whether the value is typed as so many more than the first, as are 3 after 1, and r + 2 after r."""
    if value.data == "addition":
        return bool(value.children == [first, "+", Tree("number", [str(steps)])])
    whole = all(node.data == "number" and node.children[0].isdigit() for node in (first, value))
    return whole and int(value.children[0]) == int(first.children[0]) + steps


def as_inequality(condition: Node) -> Node:
    """A density's `x ∈ (a, b)`, `x ∈ [a, b]` or `x ∈ R` as an inequality, and any other condition as it is."""
    if condition.data != "in":
        return condition
    word, among = condition.children
    ends = among.children if among.data == "list" else members_of(among)
    below = Token("SIGN", "<=" if among.data == "list" else "<", offset_of(among))
    if among.children in (["R"], ["ℝ"]):
        infinity = Tree("word", [Token("WORD", "∞")])
        ends = [Tree("negative", [Token("MINUS", "-"), infinity]), infinity]
    return Tree("comparison", [ends[0], below, word, below, ends[1]]) if len(ends) == 2 else condition


def on_whole_line(variable: Node, formula: Node, interval: Node) -> Node | None:
    """A distribution function that is given on an interval, with 0 to the left of it and 1 to the right."""
    zero, one = (Tree("number", [Token("NUMBER", digit)]) for digit in "01")
    match interval.children if interval.data == "comparison" else []:
        case [word, sign, _] if word == variable and sign in _ABOVE:
            return Tree("if_else", [interval, formula, zero])
        case [low, above, word, below, high] if word == variable and above in _BELOW and below in _BELOW:
            inside = Tree("if_else", [Tree("comparison", [word, below, high]), formula, one])
            before = Tree("comparison", [word, above.update(value="<=" if above == "<" else "<"), low])
            return Tree("if_else", [before, zero, inside])
    return None
