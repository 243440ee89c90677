"""Variable elimination: a circuit is run node by node, on a table that forgets each column once nothing needs it."""

from collections.abc import Sequence

from symprob.inference.finite.engine.case_table import HISTORY, CannotCarry, CaseTable, EliminationBudget
from symprob.inference.finite.engine.elimination_order import declared_order, greedy_order
from symprob.inference.finite.engine.native_values import Value
from symprob.inference.finite.engine.nodes import SUM, Node, topological_order, users_of_nodes
from symprob.inference.finite.engine.weights import WeightedValues
from symprob.thresholds import finite as thresholds


def sweep_circuit(
    outputs: Sequence[Node], filters: Sequence[Node], budget: EliminationBudget, *, best: bool = False
) -> WeightedValues:
    """The joint rows of the outputs where the filters all hold. `best` may leave out all but the likeliest."""
    if any(node.role == "constant" and not node.function for node in filters):
        return WeightedValues([], [])
    nodes = topological_order([*filters, *outputs])
    sums = [
        n for n in nodes if n.function is SUM and n.kind == "whole" and len(n.inputs) >= thresholds.FEWEST_TERMS_CARRIED
    ]
    widest = None if best else max(sums, key=lambda node: node.bits, default=None)
    try:
        return _Sweep(nodes, outputs, filters, CaseTable(budget, best=best), widest).rows()
    except CannotCarry:
        return _Sweep(nodes, outputs, filters, CaseTable(budget, best=best), None).rows()


def _extend_history(history: tuple[Value, ...], value: Value) -> tuple[Value, ...]:
    return (*history, value)


class _Sweep:
    """A fold's column holds its running state, except that the weights hold the total of the `carried` one."""

    def __init__(
        self,
        nodes: list[Node],
        outputs: Sequence[Node],
        filters: Sequence[Node],
        cases: CaseTable,
        carried: Node | None,
    ) -> None:
        self.nodes, self.outputs, self.filters, self.cases, self.carried = nodes, outputs, filters, cases, carried
        self.users, self.kept, self.wanted = users_of_nodes(nodes), set(filters), set(outputs)
        self.awaited = {node: len(self.users[node]) for node in nodes}
        self.recorded: dict[Node, int] = {}

    def rows(self, order: Sequence[Node] = ()) -> WeightedValues:
        """Sources are drawn as they were declared, unless the table grows wide and a better order is found."""
        cases, searched = self.cases, bool(order)
        for node in order or declared_order(self.nodes, self.users):
            if node.role == "source":
                cases.merge()
                wide = not searched and cases.work(node) > thresholds.MOST_CASES_AS_DECLARED
                if wide and (better := greedy_order(self.nodes, self.filters)):
                    afresh = CaseTable(cases.budget, best=cases.best)
                    return _Sweep(self.nodes, self.outputs, self.filters, afresh, self.carried).rows(better)
                searched |= wide
            self._compute(node)
            self._pass_on(node)
            if not cases.weights:
                return WeightedValues([], [])
        cases.merge()
        histories, places = cases.columns[HISTORY], self.recorded
        if list(places) != list(self.outputs):
            columns = [(node, places.get(node)) for node in self.outputs]
            histories = [tuple(n.function if at is None else row[at] for n, at in columns) for row in histories]
        return WeightedValues(histories, cases.weights, cases.denominator)

    def _compute(self, node: Node) -> None:
        cases = self.cases
        if node.role == "fold":
            for term in node.inputs:
                if term.role == "constant":
                    self._absorb_term(node, term)
            if node is self.carried:
                cases.unfold(node)
            elif node.function.finish:
                cases.apply(node, node.function.finish, cases.columns[node])
            return
        if node.role == "source":
            cases.draw(node)
        else:
            cases.apply(node, node.function, *map(cases.column, node.inputs))
        for part in node.inputs:
            if part.role != "constant":
                self.awaited[part] -= 1
                if not self.awaited[part]:
                    del cases.columns[part]

    def _pass_on(self, node: Node) -> None:
        """Filter by the node's column, record it, pass it to its folds, and forget it if nothing else waits."""
        cases = self.cases
        if node in self.kept:
            cases.keep(node)
        if node in self.wanted:
            self.recorded[node] = len(self.recorded)
            cases.apply(HISTORY, _extend_history, cases.columns[HISTORY], cases.columns[node])
        for user in self.users[node]:
            if user.role == "fold":
                self._absorb_term(user, node)
                self.awaited[node] -= 1
        if not self.awaited[node]:
            del cases.columns[node]

    def _absorb_term(self, fold: Node, term: Node) -> None:
        cases, aggregate = self.cases, fold.function
        if fold is self.carried:
            cases.carry(term)
            return
        states = map(aggregate.lift, cases.column(term)) if aggregate.lift else cases.column(term)
        if fold in cases.columns:
            cases.apply(fold, aggregate.combine, cases.columns[fold], states)
        else:
            cases.columns[fold] = list(states)
