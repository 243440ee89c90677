"""Splitting a circuit: totals share their common parts, and a part that shares nothing is solved by itself."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

from symprob.inference.finite.engine import closed_forms
from symprob.inference.finite.engine.case_table import EliminationBudget, bits_in_weight
from symprob.inference.finite.engine.native_values import Value
from symprob.inference.finite.engine.nodes import (
    ALL,
    ANY,
    OUTSIDE,
    SUM,
    FixedLaw,
    Node,
    constant_node,
    evaluate_nodes,
    fold_node,
    kind_of_values,
    source_node,
    topological_order,
    users_of_nodes,
)
from symprob.inference.finite.engine.sweep import sweep_circuit
from symprob.inference.finite.engine.value_operations import COMPARISONS, GREATEST, LEAST
from symprob.inference.finite.engine.weights import Weight, WeightedValues
from symprob.thresholds import finite as thresholds

_ASSOCIATIVE = (SUM, ALL, ANY, GREATEST, LEAST)
Pair = tuple[Value, Value]


def share_common_terms(roots: Sequence[Node]) -> None:
    """Let each fold use a shorter one in place of its terms, as running totals do, and gather terms used alike."""
    nodes = topological_order(roots)
    for aggregate in _ASSOCIATIVE:
        folds = [n for n in nodes if n.function is aggregate and len(set(n.inputs)) == len(n.inputs) > 1]
        if len(folds) < 2:
            continue
        alike: dict[tuple[Node, ...], list[Node]] = defaultdict(list)
        for term, users in users_of_nodes(folds).items():
            alike[tuple(users)].append(term)
        common = [
            fold_node(aggregate, users[0].kind, terms)
            for users, terms in alike.items()
            if len(users) > 1 and thresholds.FEWEST_TERMS_SHARED <= len(terms) < min(len(u.inputs) for u in users)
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


def _independent_modules(roots: Sequence[Node]) -> list[Node]:
    """The modules of Dutuit and Rauzy's algorithm: the nodes through which alone everything below them is used."""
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


def solve_independent_parts(roots: Sequence[Node], budget: EliminationBudget) -> None:
    """Replace each part that shares nothing by a source with its rows, and independent terms by their total."""
    nodes = topological_order(roots)
    users, contained = users_of_nodes(nodes, roots), set(_independent_modules(roots))
    solved: dict[object, FixedLaw] = {}
    results: dict[object, dict[Pair, Value]] = defaultdict(dict)
    for node in nodes:
        if node.role == "fold" and node.function in _ASSOCIATIVE:
            _combine_independent_terms(node, users)
        elif node.role == "map" and node.function in COMPARISONS.values():
            _compare_by_difference(node, users)
        unsolved = node in contained and not isinstance(node.function, FixedLaw)
        if unsolved and not _is_solved_with_user(users[node], roots):
            part = topological_order([node])
            sources = [member for member in part if member.role == "source"]
            laws = tuple(source.function for source in sources)
            places = {member: place for place, member in enumerate(part)}
            # Parts with the same functions, wired in the same way, differ only in the laws of their sources.
            shape = tuple((n.role != "source" and n.function, *(places.get(i, i) for i in n.inputs)) for n in part)
            if (shape, laws) not in solved:
                rows = _rows_of_two_sources(part, sources, results[shape], budget) or sweep_circuit([node], [], budget)
                solved[shape, laws] = FixedLaw(rows._replace(values=[value for (value,) in rows.values]))
            node.become(source_node(solved[shape, laws], node.kind, min(source.rank for source in sources)))


def _rows_of_two_sources(
    part: list[Node], sources: list[Node], results: dict[Pair, Value], budget: EliminationBudget
) -> WeightedValues | None:
    """The rows of a function of two small sources. The steps of a chain have one shape, and share their `results`."""
    if len(sources) != 2 or any(source.inputs for source in sources):
        return None
    first, second = (source.function() for source in sources)
    if not 0 < len(first.values) * len(second.values) <= thresholds.MOST_PAIRS_TABULATED:
        return None
    pairs = list(product(first.values, second.values))
    if new := [pair for pair in pairs if pair not in results]:
        columns = dict(zip(sources, zip(*new, strict=True), strict=True))
        results |= zip(new, zip(evaluate_nodes(part, columns)), strict=True)
    weights: dict[Value, Weight] = defaultdict(int)
    for pair, (one, other) in zip(pairs, product(first.weights, second.weights), strict=True):
        weights[results[pair]] += one * other
    budget.check(len(pairs), bits_in_weight(one))
    budget.spend(len(pairs))
    return WeightedValues(list(weights), list(weights.values()), first.denominator * second.denominator)


def _is_solved_with_user(users: list[Node], roots: Sequence[Node]) -> bool:
    """Whether a node with these users is the whole circuit, or goes to a single user that has no other random input."""
    if users == [OUTSIDE]:
        return len(roots) == 1
    return len(users) == 1 and sum(part.role != "constant" for part in users[0].inputs) == 1


def _unshared_sources(terms: Sequence[Node], users: dict[Node, list[Node]], *, summed: bool) -> list[Node]:
    """The terms that are sources with numeric weights and no other use; if `summed`, of integers close together."""
    sources = [t for t in terms if isinstance(t.function, FixedLaw) and len(users[t]) == 1 and t.kind != "any"]
    laws = {
        law: times
        for law, times in Counter(term.function for term in sources).items()
        if law.rows.values and kind_of_values([*law.rows.weights, law.rows.denominator]) == "whole"
        if not summed or kind_of_values(law.rows.values) != "plain"
    }
    if summed and closed_forms.span_of_sum(laws) > thresholds.HIGHEST_SPARSE_DEGREE:
        laws = {law: times for law, times in laws.items() if closed_forms.are_close_together(law.rows.values)}
    return [term for term in sources if term.function in laws]


def _compare_by_difference(test: Node, users: dict[Node, list[Node]]) -> None:
    """Two long independent sides have far fewer differences than pairs."""
    long = sum(side.bits for side in test.inputs) > thresholds.MOST_BITS_COMPARED_IN_PAIRS
    if long and len(_unshared_sources(test.inputs, users, summed=True)) == 2:
        left, right = (side.function for side in test.inputs)
        negated = FixedLaw(right.rows._replace(values=[-value for value in right.rows.values]))
        difference = FixedLaw(closed_forms.sum_rows({left: 1, negated: 1}))
        test.inputs = (source_node(difference, "whole", test.inputs[0].rank), constant_node(0))


def _combine_independent_terms(fold: Node, users: dict[Node, list[Node]]) -> None:
    """Replace the terms that nothing else uses by one source: their sum, or their extreme."""
    private = _unshared_sources(fold.inputs, users, summed=fold.function is SUM)
    if len(private) < 2:
        return
    laws = Counter(term.function for term in private)
    greatest = fold.function in (ANY, GREATEST)
    rows = closed_forms.sum_rows(laws) if fold.function is SUM else closed_forms.extreme_rows(laws, greatest=greatest)
    source, gone = source_node(FixedLaw(rows), fold.kind, min(term.rank for term in private)), set(private)
    fold.inputs = (source, *(term for term in fold.inputs if term not in gone))
    if len(fold.inputs) == 1:
        fold.become(source)
