"""A best-first search for the shortest textbook argument from stated probabilities to a wanted one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial, reduce
from heapq import heappop, heappush
from itertools import combinations, compress, count
from itertools import product as cartesian
from operator import and_, eq, not_, or_, sub
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula, Logic, Negative, applied, product, quotient, relation, show, total
from symprob.derivation.steps import Derived, Step, chain, derived_by, step
from symprob.inference.facts.fact_system import EventGiven, FactSystem
from symprob.thresholds.facts import (
    AWKWARD_EVENT_COST,
    FEW_INDEPENDENT_EVENTS,
    MOST_CASES_OF_EVENTS,
    MOST_DERIVED_PROBABILITIES,
    MOST_EVENTS_IN_UNION,
)


@dataclass(frozen=True)
class Inference:
    """A rule that gives a chance from others; `formula` writes it over their names, and again over their values.

    An `identity` is the equation that the formula solves, and a `head` is the result as the question writes it.
    A standard method is preferred to a shorter argument that no book would give.
    """

    rule: str
    result: EventGiven
    premises: tuple[EventGiven, ...]
    formula: Callable[..., Formula]
    is_bound: bool = False
    is_awkward: bool = False
    is_standard: bool = False
    divides_intersection: bool = False
    identity: Formula | None = None
    head: Formula | None = None
    words: Mapping[str, Any] = field(default_factory=dict)


def _sum_of_products(*factors: Formula) -> Formula:
    return total(a * b for a, b in zip(factors[::2], factors[1::2], strict=True))


def _signed_sum(subtracted: list[bool], *terms: Formula) -> Formula:
    return total(Negative(term) if minus else term for minus, term in zip(subtracted, terms, strict=True))


def _not_all_fail(*chances: Formula) -> Formula:
    return show(1) - product(show(1) - chance for chance in chances)


def _sum_over_cases(cases: list[tuple[bool, ...]], *chances: Formula) -> Formula:
    """Each case says which of some independent events happen."""
    return total(
        product(chance if happens else show(1) - chance for chance, happens in zip(chances, case, strict=True))
        for case in cases
    )


def _mixture(weight: Formula, first: Formula, second: Formula) -> Formula:
    return weight * first + (show(1) - weight) * second


def _rest_of_union(union: Formula, part: Formula) -> Formula:
    return (union - part) / (show(1) - part)


def _is_of_complement(probability: Formula) -> bool:
    """Whether the event is written as a complement, so that De Morgan's laws are not needed to make it one."""
    outermost = next((node for node in probability.walk() if isinstance(node, Logic)), None)
    return outermost is not None and outermost.connective == "not"


class ArgumentSearch:
    """Searches outward from the facts, cheapest argument first. `value` is a chance's; `letters` name events."""

    def __init__(self, system: FactSystem, value: Callable[[EventGiven], sp.Expr], letters: dict[int, Formula]) -> None:
        self.space, self.value, self.whole = system.space, value, system.space.whole
        self.found: dict[EventGiven, Inference | None] = {}
        self.cost: dict[EventGiven, int] = {}
        self.queue: list[tuple[int, bool, int, EventGiven, Inference | None]] = []
        self.order = count()
        # The variables that each fact makes independent, with the event that is given.
        self.groups: list[tuple[frozenset[int], int]] = []
        for fact in system.facts:
            axes = [self.space.axes(self.space.mask(event)) for event in fact.independent]
            if axes and all(len(axis) == 1 for axis in axes):
                self.groups.append((frozenset().union(*axes), self.space.mask(fact.given)))
        overlaps = (a & b for fact in system.facts for a, b in combinations(map(self.space.mask, fact.disjoint), 2))
        self.overlaps = {(event, self.whole) for event in overlaps}
        for event, given, _ in system.given_values():
            heappush(self.queue, (0, False, next(self.order), (event, given), None))
        self.equal = list(system.equal_chances())
        self.solved: dict[EventGiven, Derived[sp.Expr]] = {}
        self.letters = letters

    def take_as_solved(self, chance: EventGiven, derived: Derived[sp.Expr]) -> None:
        """Go on from a chance that was found in another way."""
        self.solved[chance] = derived
        heappush(self.queue, (0, False, next(self.order), chance, None))

    def steps(self, wanted: EventGiven, asked: Formula) -> list[Step | Derived[sp.Expr]] | None:
        """The argument for the chance, written as `asked`, or None if none is short enough to find."""
        self.wanted, self.asked = wanted, asked
        goals = {wanted[0] & wanted[1], wanted[1]} - {self.whole}
        independent = [axes for axes, given in self.groups if given == self.whole]
        systems = (goal for goal in goals if any(self.space.axes(goal) <= axes for axes in independent))
        self.bridges = {goal: split for goal in systems if (split := self.space.pivot(goal))}
        self.goals = goals.union(*(sections for _, *sections in self.bridges.values()))
        while wanted not in self.found:
            if not self.queue or len(self.found) > MOST_DERIVED_PROBABILITIES:
                return None
            cost, _, _, chance, inference = heappop(self.queue)
            if chance not in self.found:
                self.found[chance], self.cost[chance] = inference, cost
                for further in self._consequences(chance):
                    self._enqueue(further)
        return list(self._argument_steps(wanted, dict(self.solved)))

    def _enqueue(self, inference: Inference) -> None:
        """Queue an inference whose premises are known, if its result is new and may help."""
        result, premises = inference.result, set(inference.premises)
        event, _ = result
        if result in self.found or event in (0, self.whole) or not premises <= self.found.keys():
            return
        if self._may_help(event):
            natural = self.space.is_simple(event) or event == self.wanted[0] & self.wanted[1]
            cost = 1 + (0 if natural else AWKWARD_EVENT_COST) + sum(self.cost[premise] for premise in premises)
            cost = 1 if inference.is_standard else cost + 2 * int(inference.is_awkward)
            # Among arguments of one cost, the one that ends the search comes first.
            heappush(self.queue, (cost, result != self.wanted, next(self.order), result, inference))

    def _may_help(self, event: int) -> bool:
        """Of the many ways to combine independent events, only the blocks of the wanted one are worth finding."""
        if not any(len(axes) > FEW_INDEPENDENT_EVENTS and self.space.axes(event) <= axes for axes, _ in self.groups):
            return True
        return any(self.space.is_block(event, goal) for goal in self.goals)

    def _argument_steps(
        self, chance: EventGiven, derived: dict[EventGiven, Derived[sp.Expr]]
    ) -> Iterator[Step | Derived[sp.Expr]]:
        inference = self.found[chance]
        if inference is None and chance in self.overlaps:
            yield step("facts.exclusive", chain(self.space.probability(*chance), 0))
        if inference is None:
            return
        (event, given), letters = chance, self.letters
        if inference.divides_intersection and not self._is_plain_intersection(event, given):
            both = Logic("and", (self.space.event(event), letters.get(given) or self.space.event(given)))
            yield step("facts.same_event", relation(applied("P", both), "=", self.space.probability(event & given)))
        for premise in inference.premises:
            if premise not in derived:
                derived[premise] = derived_by(self.value(premise), list(self._argument_steps(premise, derived)))
            yield derived[premise]
        names = inference.formula(*(self.space.probability(*premise, letters) for premise in inference.premises))
        numbers = inference.formula(*(show(self.value(premise)) for premise in inference.premises))
        is_as_asked = chance == self.wanted and not all(map(self.space.is_simple, chance))
        head = inference.head or (self.asked if is_as_asked else self.space.probability(*chance, letters))
        if inference.is_bound:
            yield step(inference.rule, relation(0, "<=", head, "<=", names, "=", numbers), chain(head, numbers))
            return
        if inference.identity:
            yield step(inference.rule, inference.identity)
        line = chain(head, names, numbers, self.value(chance))
        yield step("facts.rearranged" if inference.identity else inference.rule, line, **inference.words)

    def _is_plain_intersection(self, event: int, given: int) -> bool:
        """Whether the events are about different letters, so that their intersection cannot be written more simply."""
        return self.space.axes(event).isdisjoint(self.space.axes(given))

    def _consequences(self, chance: EventGiven) -> Iterator[Inference]:
        (event, given), whole = chance, self.whole
        yield from self._toward_goal()
        yield from self._by_pivot()
        axes = self.space.axes(event)
        opposite = whole ^ event, given
        head = self.asked if opposite == self.wanted and _is_of_complement(self.asked) else None
        is_rewritten = head is None and len(axes) > 1 and self.space.is_simple(event)
        rule = "facts.de_morgan" if is_rewritten else "facts.complement"
        yield Inference(rule, opposite, (chance,), lambda p: show(1) - p, head=head)
        yield from (Inference("facts.given_equal", b, (a,), show) for a, b in self.equal if a == chance)
        for other in list(self.found):
            yield from self._multiplication_rule(chance, other)
            yield from self._multiplication_rule(other, chance)
            if other[1] == given and other != chance:
                yield from self._independence_rules(event, other[0], given)
                yield from self._independent_remainder(event, other[0], given)
                yield from self._independent_remainder(other[0], event, given)
                yield from self._addition_rules(event, other[0], given)
        for effect in [event] if given != whole else {known for known, cause in self.found if cause == event}:
            yield from self._total_probability(effect)
        yield from self._null_events(event) if given == whole else ()

    def _null_events(self, event: int) -> Iterator[Inference]:
        """The intersections inside an event of probability 0, or a table's cells outside one of probability 1."""
        known = event, self.whole
        if self.value(known) == 0:
            for mask in (mask for mask in self.space.intersections.values() if not mask & ~event):
                yield Inference("facts.inside_null", (mask, self.whole), (known,), lambda p: p, is_bound=True)
        if self.value(known) == 1 and len(self.space.axes(event)) == len(self.space.slices) == 2:
            for cell in (a & b for a, b in cartesian(*self.space.slices) if not a & b & event):
                yield Inference("facts.outside_certain", (cell, self.whole), (known,), lambda _: show(0))

    def _by_pivot(self) -> Iterator[Inference]:
        """The reliability of a bridge, by whether one of its independent components works."""
        for bridge, parts in self.bridges.items():
            words = dict(zip(("pivot", "works", "fails"), map(self.space.event, parts), strict=True))
            premises = tuple((part, self.whole) for part in parts)
            yield Inference("facts.pivot", (bridge, self.whole), premises, _mixture, words=words)

    def _toward_goal(self) -> Iterator[Inference]:
        """Bayes' rule, the definition of conditional probability, and inclusion-exclusion, for the wanted chance."""
        (event, given), whole = self.wanted, self.whole
        if given != whole:
            likelihood = (event, whole), (given, event), (given, whole)
            yield Inference("finite.bayes", self.wanted, likelihood, lambda prior, fit, seen: prior * fit / seen)
            parts = (event & given, whole), (given, whole)
            yield Inference("finite.conditional", self.wanted, parts, quotient, divides_intersection=True)
        for members in (slices for slices in self.space.slices if len(slices) > 2):
            for last in members:
                others = tuple((member, whole) for member in members if member != last)
                yield Inference("facts.partition", (last, whole), others, lambda *p: reduce(sub, p, show(1)))
        for goal in dict.fromkeys([self.wanted, (event & given, whole), (given, whole)]):
            yield from self._of_many_independent(*goal)
        for part in dict.fromkeys([event & given, given, whole ^ event]):
            yield from self._by_regions(part)
        for union in (event, given, whole ^ event):
            members = [part for slices in self.space.slices for part in slices if part & ~union == 0]
            if 3 <= len(members) <= MOST_EVENTS_IN_UNION and reduce(or_, members) == union:
                groups = [group for size in range(1, len(members) + 1) for group in combinations(members, size)]
                premises = tuple((reduce(and_, group), whole) for group in groups)
                formula = partial(_signed_sum, [len(group) % 2 == 0 for group in groups])
                yield Inference("finite.inclusion_exclusion", (union, whole), premises, formula)

    def _of_many_independent(self, event: int, given: int) -> Iterator[Inference]:
        """That all, or at least one, of several independent events happen, in one line."""
        for axes, condition in self.groups:
            parts = [part for axis in sorted(axes) for part in self.space.slices[axis]] if condition == given else []
            around, inside = [p for p in parts if event & ~p == 0], [p for p in parts if p & ~event == 0]
            if len(around) > 2 and reduce(and_, around) == event:
                known = [part if (part, given) in self.found else self.whole ^ part for part in around]
                formula = partial(_sum_over_cases, [tuple(map(eq, known, around))])
                yield Inference(self._product_rule(given), (event, given), tuple((p, given) for p in known), formula)
            elif parts and self.space.axes(event) <= axes:
                yield from self._by_number_that_happen(event, given)
            if len(inside) == len(self.space.axes(event)) > 2 and reduce(or_, inside) == event:
                premises = tuple((part, given) for part in inside)
                yield Inference("facts.at_least_one", (event, given), premises, _not_all_fail)

    def _cases_by_number(self, event: int) -> tuple[list[int], list[tuple[bool, ...]]]:
        """A few events and the cases of them that make up this one, if it only asks how many happen, or just which."""
        slices = [self.space.slices[axis] for axis in sorted(self.space.axes(event))]
        if not 1 < len(slices) <= MOST_EVENTS_IN_UNION:
            return [], []
        if any(len(sides) != 2 for sides in slices):
            return [], []
        cases, others = sp.sift(
            cartesian((True, False), repeat=len(slices)),
            lambda case: bool(
                event & reduce(and_, (sides[happens] for sides, happens in zip(slices, case, strict=True)))
            ),
            binary=True,
        )
        by_number = set(map(sum, cases)).isdisjoint(map(sum, others)) and not self.space.is_simple(event)
        is_region = len(cases) == 1 and len(slices) > 2
        return ([happens for _, happens in slices], cases) if by_number or is_region else ([], [])

    def _by_number_that_happen(self, event: int, given: int) -> Iterator[Inference]:
        """That exactly one, or at least two, of a few independent events happen, case by case."""
        members, cases = self._cases_by_number(event)
        if 1 < len(cases) <= MOST_CASES_OF_EVENTS:
            premises = tuple((member, given) for member in members)
            formula = partial(_sum_over_cases, cases)
            yield Inference("facts.independent_cases", (event, given), premises, formula, is_standard=True)

    def _by_regions(self, event: int) -> Iterator[Inference]:
        """The same for events that need not be independent, as a sum of regions of the Venn diagram."""
        members, cases = self._cases_by_number(event)
        if len(members) < 3 or len(cases) > MOST_CASES_OF_EVENTS or not all(map(any, cases)):
            return
        regions = []
        for case in cases:
            inside, outside = reduce(and_, compress(members, case)), list(compress(members, map(not_, case)))
            regions.append((inside & ~reduce(or_, outside, 0), self.whole))
            groups = [group for size in range(len(outside) + 1) for group in combinations(outside, size)]
            premises = tuple((reduce(and_, group, inside), self.whole) for group in groups)
            rule = "facts.only_these" if outside[1:] else "facts.difference"
            yield Inference(
                rule, regions[-1], premises, partial(_signed_sum, [len(group) % 2 == 1 for group in groups])
            )
        yield Inference("facts.additivity", (event, self.whole), tuple(regions), lambda *p: total(p), is_standard=True)

    def _multiplication_rule(self, conditional: EventGiven, other: EventGiven) -> Iterator[Inference]:
        (event, given), whole = conditional, self.whole
        if given != whole and other == (given, whole):
            yield Inference("finite.multiplication", (event & given, whole), (other, conditional), lambda a, b: a * b)
        if given != whole and other == (event & given, whole) and self.value(conditional) != 0:
            yield Inference("finite.multiplication", (given, whole), (other, conditional), lambda a, b: a / b)

    def _independence_rules(self, first: int, second: int, given: int) -> Iterator[Inference]:
        for axes, condition in self.groups:
            a, b = self.space.axes(first), self.space.axes(second)
            if condition == given and a | b <= axes and a.isdisjoint(b):
                factors = self._in_declared_order((first, given), (second, given))
                yield Inference(self._product_rule(given), (first & second, given), factors, lambda *p: product(p))
                yield Inference("facts.independent_union", (first | second, given), factors, lambda p, q: p + q - p * q)

    def _independent_remainder(self, part: int, joined: int, given: int) -> Iterator[Inference]:
        """The chance of an event, from that of its intersection or union with a part that is independent of it."""
        inner, outer = self.space.axes(part), self.space.axes(joined)
        if not inner < outer or not any(condition == given and outer <= axes for axes, condition in self.groups):
            return
        premises = (joined, given), (part, given)
        for rest in (event for axis in outer - inner for event in self.space.slices[axis]):
            if joined not in (part & rest, part | rest) or not (known := self.value((part, given))).is_number:
                continue
            head = self.space.probability(joined, given)
            p, q = (self.space.probability(*chance) for chance in self._in_declared_order((part, given), (rest, given)))
            if joined == part & rest and known != 0:
                identity = relation(head, "=", p * q)
                yield Inference(self._product_rule(given), (rest, given), premises, quotient, identity=identity)
            elif joined == part | rest and known != 1 and self.found[joined, given] is None:
                identity = relation(head, "=", p + q - p * q)
                yield Inference("facts.independent_union", (rest, given), premises, _rest_of_union, identity=identity)

    def _product_rule(self, given: int) -> str:
        return "facts.independence" if given == self.whole else "facts.conditional_independence"

    def _in_declared_order(self, *chances: EventGiven) -> tuple[EventGiven, ...]:
        return tuple(sorted(chances, key=lambda chance: min(self.space.axes(chance[0]))))

    def _addition_rules(self, first: int, second: int, given: int) -> Iterator[Inference]:
        a, b = (first, given), (second, given)
        both, either = (first & second, given), (first | second, given)
        if not first & second:
            # That A, and B without A, make up their union is less plain than the addition rule.
            uneven = self.space.axes(first) != self.space.axes(second)
            yield Inference("facts.additivity", either, (b, a), lambda *p: total(p), is_awkward=uneven)
        elif both in (a, b):
            larger, smaller = (b, a) if both == a else (a, b)
            # Books take the intersection from an event, rather than an event from the union.
            # That detour is not worth solving another equation for.
            is_from_union = not self.solved and self.space.axes(smaller[0]) < self.space.axes(larger[0])
            yield Inference(
                "facts.difference", (first ^ second, given), (larger, smaller), sub, is_awkward=is_from_union
            )
            # The new chance may be the last of three that the addition rule needs.
            for third, condition in list(self.found):
                if condition == given and third not in (first, second) and first in (second & third, second | third):
                    yield from self._addition_rules(second, third, given)
        else:
            a, b = self._in_declared_order(a, b)
            yield Inference("finite.addition", either, (a, b, both), lambda p, q, r: p + q - r)
            yield Inference("finite.addition", both, (a, b, either), lambda p, q, r: p + q - r)

    def _total_probability(self, event: int) -> Iterator[Inference]:
        causes = [given for known, given in self.found if known == event and given != self.whole]
        if causes and reduce(or_, causes) == self.whole == sum(causes):
            causes.sort(key=self.space.declared_place)
            premises = tuple(chance for cause in causes for chance in ((cause, self.whole), (event, cause)))
            yield Inference("rules.total_probability", (event, self.whole), premises, _sum_of_products)
