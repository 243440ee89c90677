"""Splitting a circuit: totals share their common parts, and a part that shares nothing is solved by itself."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from symprob.inference.finite import closed
from symprob.inference.finite.nodes import ALL, ANY, SUM, Listed, Node, cone, consumers, folded, listed
from symprob.inference.finite.operations import GREATEST, LEAST
from symprob.inference.finite.sweep import Budget, swept

_REGROUPED = (SUM, ALL, ANY, GREATEST, LEAST)


def share_terms(roots: Sequence[Node]) -> None:
    """Let each fold use a shorter one in place of its terms, as running totals do, and gather terms used alike."""
    nodes = cone(roots)
    for aggregate in _REGROUPED:
        folds = [n for n in nodes if n.function is aggregate and len(set(n.inputs)) == len(n.inputs) > 1]
        if len(folds) < 2:
            continue
        alike: dict[tuple[Node, ...], list[Node]] = defaultdict(list)
        for term, users in consumers(folds).items():
            alike[tuple(users)].append(term)
        common = [
            folded(aggregate, users[0].kind, terms)
            for users, terms in alike.items()
            if len(users) > 1 and 4 < len(terms) < min(len(u.inputs) for u in users)
        ]
        largest: dict[Node, tuple[Node, frozenset[Node]]] = {}
        for fold in sorted([*(part for part in common if part.role == "fold"), *folds], key=lambda n: len(n.inputs)):
            terms = frozenset(fold.inputs)
            left, shorter = set(terms), []
            for part, inside in dict.fromkeys(largest[term] for term in fold.inputs if term in largest):
                if inside <= left:
                    left -= inside
                    shorter.append(part)
            largest |= dict.fromkeys(terms, (fold, terms))
            fold.inputs = (*shorter, *(term for term in fold.inputs if term in left))


def _self_contained(roots: Sequence[Node]) -> list[Node]:
    """The nodes through which alone everything below them is used, lowest first, by the times of a depth-first walk."""
    first: dict[Node, int] = {}
    last: dict[Node, int] = {}
    finished: dict[Node, int] = {}
    pending = [(root, False) for root in reversed(roots)]
    clock = 0
    while pending:
        node, leaving = pending.pop()
        clock += 1
        if leaving:
            finished[node] = clock
        elif node.role != "constant":
            last[node] = clock
            if node not in first:
                first[node] = clock
                pending += [(node, True), *((part, False) for part in node.inputs)]
    span: dict[Node, tuple[int, int]] = {}
    found = []
    for node, end in finished.items():
        below = [span[part] for part in node.inputs if part in span]
        earliest, latest = min((s[0] for s in below), default=end), max((s[1] for s in below), default=0)
        if earliest > first[node] and latest < end:
            found.append(node)
        span[node] = (min(earliest, first[node]), max(latest, last[node]))
    return found


def solve_parts(roots: Sequence[Node], budget: Budget) -> None:
    """Replace each part that shares nothing by a source with its rows, and independent terms by their total."""
    nodes = cone(roots)
    users, contained = consumers(nodes), set(_self_contained(roots))
    for root in roots:
        users[root].append(root)
    solved: dict[object, Listed] = {}
    for node in nodes:
        if node.role == "fold":
            _combine_independent(node, users)
        if node in contained and not isinstance(node.function, Listed) and not _passed_on(node, users[node], roots):
            part = cone([node])
            places = {member: place for place, member in enumerate(part)}
            shape = tuple((n.function, *(places.get(i, i) for i in n.inputs)) for n in part)
            if shape not in solved:
                rows = swept([node], [], budget)
                solved[shape] = Listed(rows._replace(values=[value for (value,) in rows.values]))
            node.become(listed(solved[shape], node.kind, min(n.rank for n in part if n.role == "source")))


def _passed_on(node: Node, users: list[Node], roots: Sequence[Node]) -> bool:
    """Whether the node is the whole circuit, or goes to a single user that has no other random input."""
    if users == [node]:
        return len(roots) == 1
    return len(users) == 1 and sum(part.role != "constant" for part in users[0].inputs) == 1


def _combine_independent(fold: Node, users: dict[Node, list[Node]]) -> None:
    if fold.function not in _REGROUPED:
        return
    private = [t for t in fold.inputs if isinstance(t.function, Listed) and len(users[t]) == 1 and t.kind != "any"]
    usable = {
        law
        for law in {term.function for term in private}
        if law.rows.values
        and all(isinstance(weight, int) for weight in (*law.rows.weights, law.rows.denominator))
        and (
            fold.function is not SUM
            or (all(isinstance(v, int) for v in law.rows.values) and closed.dense(law.rows.values))
        )
    }
    private = [term for term in private if term.function in usable]
    if len(private) < 2:
        return
    laws = Counter(term.function for term in private)
    greatest = fold.function in (ANY, GREATEST)
    rows = closed.sum_rows(laws) if fold.function is SUM else closed.extreme_rows(laws, greatest=greatest)
    source, gone = listed(Listed(rows), fold.kind, min(term.rank for term in private)), set(private)
    fold.inputs = (source, *(term for term in fold.inputs if term not in gone))
    if len(fold.inputs) == 1:
        fold.become(source)
