"""A circuit as a list of instructions on the columns of a table of cases."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, NamedTuple

from symprob.inference.finite.engine.nodes import SUM, Node, cone, consumers
from symprob.inference.finite.engine.operations import COMPARISONS, same
from symprob.inference.finite.engine.schedule import scheduled
from symprob.inference.finite.engine.values import Value

HISTORY = "history"
"""The column that holds the outputs computed so far."""
_FEWEST_CARRIED = 5


class Instruction(NamedTuple):
    """`draw` or `apply` makes the column `result`; `keep` drops the cases in which its input is false.

    `carry` adds a term to a total that the weights hold as the exponent of a polynomial, and `unfold` reads it out.
    """

    action: Literal["draw", "apply", "keep", "carry", "unfold"]
    result: Hashable
    function: Callable[..., Any]
    inputs: tuple[Hashable, ...]


def _recorded(history: tuple[Value, ...], value: Value) -> tuple[Value, ...]:
    return (*history, value)


def _carried(order: list[Node]) -> Node | None:
    """The long sum that is likely to take the most values."""
    sums = [n for n in order if n.function is SUM and n.kind == "whole" and len(n.inputs) >= _FEWEST_CARRIED]
    return max(sums, key=lambda node: node.bits, default=None)


def planned(outputs: Sequence[Node], filters: Sequence[Node], *, carry: bool) -> tuple[list[Instruction], list[Node]]:
    """The instructions, and the outputs in the order in which they enter the history."""
    nodes = cone([*filters, *outputs])
    equalities = (node.inputs for node in filters if node.function is COMPARISONS["=="])
    order = scheduled(nodes, {left for left, right in equalities if right.role == "constant"})
    users, kept, wanted = consumers(nodes), set(filters), set(outputs)
    carried = _carried(order) if carry else None
    plan: list[Instruction] = []
    absorbed: Counter[Node] = Counter()

    def absorb(fold: Node, term: Node) -> None:
        if fold is carried:
            plan.append(Instruction("carry", None, same, (term,)))
            return
        aggregate, state = fold.function, (fold, "state")
        column = (fold, absorbed[fold]) if aggregate.lift else term
        if aggregate.lift:
            plan.append(Instruction("apply", column, aggregate.lift, (term,)))
        inputs = (state, column) if absorbed[fold] else (column,)
        plan.append(Instruction("apply", state, aggregate.combine if absorbed[fold] else same, inputs))
        absorbed[fold] += 1

    for node in order:
        if node.role == "fold":
            for term in node.inputs:
                if term.role == "constant":
                    absorb(node, term)
            ending = Instruction("apply", node, node.function.finish or same, ((node, "state"),))
            plan.append(Instruction("unfold", node, same, ()) if node is carried else ending)
        else:
            plan.append(Instruction("draw" if node.role == "source" else "apply", node, node.function, node.inputs))
        if node in kept:
            plan.append(Instruction("keep", None, same, (node,)))
        if node in wanted:
            plan.append(Instruction("apply", HISTORY, _recorded, (HISTORY, node)))
        for user in users[node]:
            if user.role == "fold":
                absorb(user, node)
    return plan, [node for node in order if node in wanted]
