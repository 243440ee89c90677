"""Dice and draws that a question treats alike are counted by value, since their order does not matter."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial, reduce

from symprob.inference.finite.engine import closed_forms, ties_and_ranks, urns
from symprob.inference.finite.engine.exchangeability import PoolUses, ValueMap
from symprob.inference.finite.engine.native_values import RATIONAL, Value
from symprob.inference.finite.engine.nodes import (
    ANY,
    SUM,
    Accumulator,
    FixedLaw,
    Node,
    constant_node,
    fold_node,
    kind_of_values,
    map_node,
    source_node,
)
from symprob.inference.finite.engine.value_operations import GREATEST, LEAST
from symprob.inference.finite.engine.weights import Weight, WeightedValues, WeightRing
from symprob.thresholds import finite as thresholds


@dataclass
class DrawPool:
    """Independent copies of a law with these values and weights, or draws from the urn that a node holds."""

    values: Sequence[Value]
    weights: Sequence[Weight]
    urn: Node | None = None
    symbolic: bool = False
    members: list[Node] = field(default_factory=list)

    @property
    def sizes(self) -> Sequence[int] | None:
        """How many equally likely items have each value, if those are fixed numbers."""
        sizes = self.weights if self.urn is None else self.urn.function
        return None if callable(sizes) or kind_of_values(sizes) != "whole" else sizes

    @property
    def all_different(self) -> bool:
        """Whether it has one item of each value. A symbol may make two of the values listed the same."""
        plain = kind_of_values(self.values) != "any" and len(set(self.values)) == len(self.values)
        return plain and set(self.sizes or ()) == {1}


def rewrite_pool(pool: DrawPool, uses: PoolUses, ring: WeightRing) -> None:
    """Rewrite the pool's members, and the folds that they feed, to use whatever symmetry the question has."""
    members = [member for member in pool.members if uses.exits[member]]
    if pool.urn is not None:
        if members and not (
            len(members) > 1 and pool.all_different and ties_and_ranks.rank_members(members, uses.users)
        ):
            _replace_by_counts(pool, members, uses, ring)
        return
    uniform = len(pool.values) > thresholds.MOST_VALUES_ROLLED and pool.all_different
    lopsided = uniform and len({tuple(uses.users[member]) for member in members}) > 1
    if lopsided and ties_and_ranks.replace_by_tie_pattern(members, uses.users, len(pool.values)):
        return
    waiting = set(members)
    for member in members:
        folds = uses.folds(member)
        if member in waiting and (
            len(folds) > thresholds.MOST_FOLDS_IN_TURN or any(f.function.counting for f in folds)
        ):
            _replace_by_counts(pool, _take_linked_members(member, waiting, uses), uses, ring)


def _take_linked_members(first: Node, waiting: set[Node], uses: PoolUses) -> list[Node]:
    """Remove from `waiting`, and return, the members that shared folds link to the first."""
    linked, seen = [first], set[Node]()
    waiting.remove(first)
    for member in linked:
        for fold in set(uses.folds(member)) - seen:
            seen.add(fold)
            for term in fold.inputs:
                if (owner := uses.owner.get(term)) and owner in waiting:
                    waiting.remove(owner)
                    linked.append(owner)
    return linked


def _replace_by_counts(pool: DrawPool, members: list[Node], uses: PoolUses, ring: WeightRing) -> None:
    """Replace each group of exchangeable members by its count of each class of values, or by something quicker."""
    alike = uses.alike(members, pool.values)
    groups = [group for group in alike if len(group) > 1]
    if pool.urn is None and not any(len(group) > 2 for group in groups):
        return
    if len(alike) == len(groups) == 1 and _replace_by_closed_form(pool, members, uses):
        return
    classes = uses.classes([group[0] for group in alike], pool.values)
    values, rank = [pool.values[kind[0]] for kind in classes], min(member.rank for member in members)
    if len(alike) == len(groups) == 1 and _replace_by_sorted_draws(pool, members, classes, uses):
        return
    if pool.urn is None:
        weights = [sum(pool.weights[place] for place in kind) for kind in classes]
        counts = [urns.counts_with_replacement(constant_node(len(g)), weights, rank, k) for k, g in enumerate(groups)]
    else:
        urn = map_node(lambda held: tuple(sum(held[place] for place in kind) for kind in classes), "any", pool.urn)
        many = len(alike) > thresholds.MOST_HANDS_DEALT
        if uses.signed and many and _replace_by_exceptions(members, urn, classes, pool, uses):
            return
        if pool.symbolic or len(groups) > max(len(classes), thresholds.MOST_HANDS_DEALT):
            groups = []
        grouped = set().union(*groups)
        urn = urns.draw_in_turn([member for member in members if member not in grouped], urn, values, ring)
        counts = urns.counts_without_replacement(urn, len(classes), list(map(len, groups)), rank) if groups else []
    # For each fold, the values of its terms, each with a node that counts how often it occurs.
    frequencies: dict[Node, list[tuple[Value, Node]]] = defaultdict(list)
    for group, numbers in zip(groups, counts, strict=True):
        for term, fold in uses.exits[group[0]]:
            table = uses.table(term, pool.values)
            frequencies[fold] += [(table[kind[0]], number) for kind, number in zip(classes, numbers, strict=True)]
    grouped, known = set().union(*groups), set(members)
    for fold, counted in frequencies.items():
        others = [term for term in fold.inputs if uses.owner.get(term) not in grouped]
        if fold.function.counting and all(uses.owner.get(term) in known for term in others):
            for term in others:
                keys = dict.fromkeys(uses.table(term, pool.values))
                counted += [(key, map_node(operator.eq, "truth", term, constant_node(key))) for key in keys]
            fold.become(_fold_over_values(fold, counted))
        else:
            fold.become(_fold_with_repeats(fold, counted, others))


def _replace_by_closed_form(pool: DrawPool, members: list[Node], uses: PoolUses) -> bool:
    """Whether the members feed one fold alone, which has now become a source."""
    (term, fold), *more = uses.exits[members[0]]
    if more or len(fold.inputs) != len(members) or (weights := pool.sizes) is None:
        return False
    merged: Counter[Value] = Counter()
    for key, weight in zip(uses.table(term, pool.values), weights, strict=True):
        merged[key] += weight
    rows: WeightedValues | None = None
    size = len(members)
    low, high = {LEAST: (1, 1), GREATEST: (size, size)}.get(fold.function, fold.function.places)
    if 0 < low == high:
        rows = closed_forms.order_statistic_rows(merged, size, low, replaced=pool.urn is None)
    elif fold.function.counting == "distinct":
        rows = closed_forms.distinct_count_rows(list(merged.values()), size, replaced=pool.urn is None)
    elif fold.function.counting == "crowded":
        rows = closed_forms.repeated_value_rows(list(merged.values()), size, high, replaced=pool.urn is None)
    elif (
        pool.urn is None
        and (low == 1 or high == size)
        and fold.kind == "whole"
        and closed_forms.are_close_together(list(merged))
    ):
        rows = closed_forms.kept_total_rows(merged, size, high - low + 1, 1 if high == size else -1)
    if rows is not None:
        fold.become(source_node(FixedLaw(rows), fold.kind, members[0].rank))
    return rows is not None


def _replace_by_sorted_draws(pool: DrawPool, members: list[Node], classes: list[list[int]], uses: PoolUses) -> bool:
    """Whether many order statistics are wanted; then the members have become the draws in increasing order."""
    ranked = [(term, fold) for term, fold in uses.exits[members[0]] if fold.function.counting == "ranked"]
    keys = ([table[kind[0]] for kind in classes] for table in {uses.table(term, pool.values) for term, _ in ranked})
    if len(ranked) < thresholds.FEWEST_ORDER_STATISTICS_SORTED or (sizes := pool.sizes) is None:
        return False
    if any(key != sorted(key) for key in keys) or any(len(fold.inputs) != len(members) for _, fold in ranked):
        return False
    places = {member: place for place, member in enumerate(members)}
    for _, fold in ranked:
        (low, high), terms = fold.function.places, sorted(fold.inputs, key=lambda term: places[uses.owner[term]])
        fold.become(fold_node(SUM, fold.kind, terms[low - 1 : high]))
    held, values = [sum(sizes[place] for place in kind) for kind in classes], [pool.values[kind[0]] for kind in classes]
    urns.draw_in_order(members, held, values, replaced=pool.urn is None)
    return True


def _replace_by_exceptions(
    members: list[Node], urn: Node, classes: list[list[int]], pool: DrawPool, uses: PoolUses
) -> bool:
    """Whether each draw matters only by falling in a few classes of many; then the draws have been rewritten."""
    if pool.sizes is None or len(classes) < 2 * thresholds.MOST_EXCEPTIONAL_KINDS:
        return False
    draws = []
    for member in members:
        tables: list[ValueMap] = [uses.table(term, pool.values) for term, _ in uses.exits[member]]
        effects = [tuple(table[kind[0]] for table in tables) for kind in classes]
        ((usual, times),) = Counter(effects).most_common(1)
        if len(classes) - times > thresholds.MOST_EXCEPTIONAL_KINDS:
            return False
        exceptions = [kind for kind, effect in enumerate(effects) if effect != usual]
        draws.append(urns.ExceptionalDraw(member, effects.index(usual), exceptions))
    if all(len(draw.exceptions) <= 1 for draw in draws):
        draws.sort(key=lambda draw: draw.exceptions)
    urns.draw_by_exceptions(draws, urn.function, [pool.values[kind[0]] for kind in classes], members[0].rank)
    return True


def _share_of_ranked_total(value: Value, low: int, high: int, before: int, count: int) -> Value:
    """What `count` terms of this value, with so many `before` them, add to the total of places `low` to `high`."""
    return value * max(0, min(high, before + count) - max(low - 1, before))


def _fold_over_values(fold: Node, counted: list[tuple[Value, Node]]) -> Node:
    """An aggregate that depends on how many terms have each value, as a fold over the values."""
    counts: dict[Value, list[Node]] = defaultdict(list)
    for key, number in counted:
        counts[key].append(number)
    if fold.function.counting == "distinct":
        seen = (fold_node(ANY, "truth", [map_node(bool, "truth", n) for n in numbers]) for numbers in counts.values())
        return fold_node(SUM, "whole", seen)
    totals = {
        key: numbers[0] if len(numbers) == 1 else fold_node(SUM, "whole", numbers) for key, numbers in counts.items()
    }
    if fold.function.counting == "crowded":
        most = constant_node(fold.function.places[1])
        return fold_node(ANY, "truth", (map_node(operator.gt, "truth", total, most) for total in totals.values()))
    before, shares = constant_node(0), []
    for key in sorted(totals):
        share = partial(_share_of_ranked_total, key, *fold.function.places)
        shares.append(map_node(share, fold.kind, before, totals[key]))
        before = map_node(operator.add, "whole", before, totals[key])
    return fold_node(SUM, fold.kind, shares)


def _repeat_state(aggregate: Accumulator, state: Value, times: int) -> Value:
    if aggregate is SUM and type(state) in RATIONAL:
        return state * times
    return reduce(aggregate.combine, [state] * times, aggregate.empty)


def _fold_with_repeats(fold: Node, counted: list[tuple[Value, Node]], others: list[Node]) -> Node:
    """Any fold, with each value taken as many times as it was drawn."""
    aggregate, lift = fold.function, fold.function.lift
    kind = "any" if lift or aggregate.empty in (math.inf, -math.inf) else fold.kind
    terms = [map_node(lift, "any", term) for term in others] if lift else others
    for key, number in counted:
        if (state := lift(key) if lift else key) != aggregate.empty:
            terms.append(map_node(cache(partial(_repeat_state, aggregate, state)), kind, number))
    return fold_node(replace(aggregate, lift=None, counting=None) if lift else aggregate, fold.kind, terms)
