"""Variable elimination: a circuit is run node by node, on a table that forgets each column once nothing needs it."""

from collections.abc import Sequence

from symprob.inference.finite.engine.nodes import SUM, Node, cone, consumers
from symprob.inference.finite.engine.schedule import better_order, by_rank
from symprob.inference.finite.engine.table import HISTORY, Budget, CannotCarry, Cases
from symprob.inference.finite.engine.values import Value
from symprob.inference.finite.engine.weights import Rows
from symprob.thresholds import finite as thresholds


def swept(outputs: Sequence[Node], filters: Sequence[Node], budget: Budget, *, best: bool = False) -> Rows:
    """The joint rows of the outputs where the filters all hold. `best` may leave out all but the likeliest."""
    if any(node.role == "constant" and not node.function for node in filters):
        return Rows([], [])
    nodes = cone([*filters, *outputs])
    sums = [
        n for n in nodes if n.function is SUM and n.kind == "whole" and len(n.inputs) >= thresholds.FEWEST_TERMS_CARRIED
    ]
    widest = None if best else max(sums, key=lambda node: node.bits, default=None)
    try:
        return _Sweep(nodes, outputs, filters, Cases(budget, best=best), widest).rows()
    except CannotCarry:
        return _Sweep(nodes, outputs, filters, Cases(budget, best=best), None).rows()


def _extend_history(history: tuple[Value, ...], value: Value) -> tuple[Value, ...]:
    return (*history, value)


class _Sweep:
    """A fold's column holds its running state, except that the weights hold the total of the `carried` one."""

    def __init__(
        self, nodes: list[Node], outputs: Sequence[Node], filters: Sequence[Node], cases: Cases, carried: Node | None
    ) -> None:
        self.nodes, self.outputs, self.filters, self.cases, self.carried = nodes, outputs, filters, cases, carried
        self.users, self.kept, self.wanted = consumers(nodes), set(filters), set(outputs)
        self.awaited = {node: len(self.users[node]) for node in nodes}
        self.recorded: dict[Node, int] = {}

    def rows(self, order: Sequence[Node] = ()) -> Rows:
        """Sources are drawn as they were declared, unless the table grows wide and a better order is found."""
        cases, searched = self.cases, bool(order)
        for node in order or by_rank(self.nodes, self.users):
            if node.role == "source":
                cases.merge()
                wide = not searched and cases.work(node) > thresholds.MOST_CASES_AS_DECLARED
                if wide and (better := better_order(self.nodes, self.filters)):
                    afresh = Cases(cases.budget, best=cases.best)
                    return _Sweep(self.nodes, self.outputs, self.filters, afresh, self.carried).rows(better)
                searched |= wide
            self._compute(node)
            self._pass_on(node)
            if not cases.weights:
                return Rows([], [])
        cases.merge()
        histories, places = cases.columns[HISTORY], self.recorded
        if list(places) != list(self.outputs):
            columns = [(node, places.get(node)) for node in self.outputs]
            histories = [tuple(n.function if at is None else row[at] for n, at in columns) for row in histories]
        return Rows(histories, cases.weights, cases.denominator)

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
