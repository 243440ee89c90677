"""The Venn diagram of some bare events. An event is a bit mask, with one bit for each region of the diagram."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import combinations, product
from math import inf, prod
from operator import and_, or_
from typing import Any

import sympy as sp

from symprob import limits
from symprob.derivation.formula import Formula, Logic, Name, Relation, applied, joined_by
from symprob.errors import NoMethod, Unsolved
from symprob.exact.logic import substituted
from symprob.model.variables import Variable, variables_in


class VennDiagram:
    """The regions, and as `coordinates` the probabilities of the intersections of events, which fix theirs.

    Region and coordinate i share their `digits`, one for each variable or axis. For a coordinate, 0 means "whatever
    happens". `slices[axis][digit]` is the event that one variable has that digit.
    """

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = tuple(variables)
        self._event_names = [variable.law.names for variable in variables]  # type: ignore[attr-defined]
        # The level that no coordinate names comes first: "not A", or the last event of a partition.
        self.levels = [(0, 1) if size == 1 else (size, *range(1, size)) for size in map(len, self._event_names)]
        values = (variable.law.values for variable in variables)  # type: ignore[attr-defined]
        self._values = [
            dict(zip(sorted(levels), own, strict=True)) for levels, own in zip(self.levels, values, strict=True)
        ]
        if (size := prod(map(len, self.levels))) > limits.VENN_REGIONS:
            raise Unsolved("facts.too_many", regions=size, limit=limits.VENN_REGIONS)
        self.digits = list(product(*(range(len(levels)) for levels in self.levels)))
        self._masks: dict[sp.Basic, int] = {}
        self.whole = (1 << size) - 1
        self.slices = [[0] * len(levels) for levels in self.levels]
        for region, digits in enumerate(self.digits):
            for axis, digit in enumerate(digits):
                self.slices[axis][digit] |= 1 << region
        omitted = [[digit == 0 for digit in digits] for digits in self.digits]
        order = sorted(range(1, size), key=lambda i: (omitted[i].count(False), omitted[i]))
        # Those of fewer events come first, and their names sort so, which is the order that they print in.
        self.unknowns = [sp.Dummy(f"p{rank:06}", real=True) for rank in range(1, size)]
        self.coordinates = [sp.S.One, *(unknown for _, unknown in sorted(zip(order, self.unknowns, strict=True)))]

    @cached_property
    def intersections(self) -> dict[sp.Symbol, int]:
        """The event that each coordinate is the probability of."""
        return {
            coordinate: reduce(and_, (self.slices[axis][digit] for axis, digit in enumerate(digits) if digit))
            for coordinate, digits in zip(self.coordinates[1:], self.digits[1:], strict=True)
        }

    def values(self, expression: sp.Basic) -> list[sp.Basic]:
        """The expression in each region."""
        axes = [self.variables.index(variable) for variable in variables_in(expression)]
        known: dict[tuple[int, ...], sp.Basic] = {}
        for digits in self.digits:
            if (key := tuple(digits[axis] for axis in axes)) not in known:
                point = {self.variables[a]: self._values[a][self.levels[a][d]] for a, d in zip(axes, key, strict=True)}
                known[key] = substituted(expression, point)
        return [known[tuple(digits[axis] for axis in axes)] for digits in self.digits]

    def mask(self, event: sp.Basic) -> int:
        """The regions in which an event happens."""
        if isinstance(event, sp.And | sp.Or):
            return reduce(and_ if isinstance(event, sp.And) else or_, map(self.mask, event.args))
        if event not in self._masks:
            truths = self.values(event)
            if not set(truths) <= {sp.true, sp.false}:
                raise NoMethod()
            self._masks[event] = sum(1 << i for i, truth in enumerate(truths) if truth)
        return self._masks[event]

    def _along_each_axis(self, entries: list[Any], change: Callable[[list[Any]], list[Any]]) -> list[Any]:
        """Apply `change` to every line of entries along each axis in turn, as a fast Möbius transform does."""
        entries, stride = list(entries), 1
        for levels in reversed(self.levels):
            block = stride * len(levels)
            for start in (b + offset for b in range(0, len(entries), block) for offset in range(stride)):
                line = slice(start, start - start % block + block, stride)
                entries[line] = change(entries[line])
            stride = block
        return entries

    def mean(self, values: list[Any]) -> sp.Expr:
        """The mean of a quantity with these values in the regions, in the coordinates."""
        weights = self._along_each_axis(values, lambda line: [line[0], *(entry - line[0] for entry in line[1:])])
        pairs = zip(weights, self.coordinates, strict=True)
        return sp.Add(*(weight * coordinate for weight, coordinate in pairs if weight))

    def weights(self, coefficients: list[Any]) -> list[Any]:
        """The weight of each region in a combination of the coordinates; the inverse of `mean`."""
        return self._along_each_axis(coefficients, lambda line: [line[0], *(entry + line[0] for entry in line[1:])])

    def chance(self, mask: int) -> sp.Expr:
        """The probability of an event, in the coordinates."""
        if mask in self._coordinate_of:
            return self._coordinate_of[mask]
        return self.mean([mask >> i & 1 for i in range(len(self.digits))])

    @cached_property
    def _coordinate_of(self) -> dict[int, sp.Expr]:
        return {self.whole: sp.S.One} | {mask: coordinate for coordinate, mask in self.intersections.items()}

    def regions(self, solution: dict[sp.Symbol, sp.Expr]) -> list[sp.Expr]:
        """The probability of each region, given values for some coordinates."""
        values = [solution.get(coordinate, coordinate) for coordinate in self.coordinates]
        return self._along_each_axis(values, lambda line: [line[0] - sp.Add(*line[1:]), *line[1:]])

    def axes(self, mask: int) -> frozenset[int]:
        """The variables that the event depends on."""
        return frozenset(
            axis
            for axis, (first, *others) in enumerate(self.slices)
            if any((mask & other) >> _shift(first, other) != mask & first for other in others)
        )

    def _projection(self, mask: int, axes: Iterable[int]) -> int:
        """The least event that holds this one and does not depend on these variables."""
        for first, *others in (self.slices[axis] for axis in axes):
            seen = reduce(or_, ((mask & other) >> _shift(first, other) for other in others), mask & first)
            mask = seen + sum(seen << _shift(first, other) for other in others)
        return mask

    def is_block(self, part: int, whole: int) -> bool:
        """Whether an event depends on the variables of `part` only through whether that happens."""
        axes = self.axes(part)
        return all(self._projection(whole & side, axes) & side == whole & side for side in (part, self.whole ^ part))

    def _independent_factors(self, mask: int) -> list[int]:
        """Events about separate variables, as many as possible, whose intersection is this one."""
        first, *others = sorted(self.axes(mask))
        for size in range(len(others)):
            for group in combinations(others, size):
                own, rest = self._projection(mask, set(others) - set(group)), self._projection(mask, (first, *group))
                if own & rest == mask:
                    return [own, *self._independent_factors(rest)]
        return [mask]

    def _nesting(self, mask: int) -> float:
        """How deep unions and intersections nest when the event has each variable just once; infinite if it cannot."""
        if len(self.axes(mask)) < 2:
            return 0 if self.axes(mask) else inf
        factors = max(map(self._independent_factors, (mask, self.whole ^ mask)), key=len)
        return 1 + max(map(self._nesting, factors)) if factors[1:] else inf

    def pivot(self, mask: int) -> tuple[int, int, int] | None:
        """An event whose happening or failing makes a bridge series-parallel, and what each of these leaves."""
        if len(axes := sorted(self.axes(mask))) < 4 or self._nesting(mask) < inf:
            return None
        depths = {}
        for axis in (axis for axis in axes if len(self.slices[axis]) == 2):
            fails, works = (self._projection(mask & side, [axis]) for side in self.slices[axis])
            depths[self.slices[axis][1], works, fails] = max(self._nesting(works), self._nesting(fails))
        return min((split for split in depths if depths[split] < inf), key=depths.__getitem__, default=None)

    def declared_place(self, mask: int) -> list[int]:
        """A key that puts exclusive events in the order of their declaration, and a complement after its event."""
        regions = (digits for region, digits in enumerate(self.digits) if mask >> region & 1)
        return min([digit or len(self.digits) for digit in digits] for digits in regions)

    def is_simple(self, mask: int) -> bool:
        """Whether the event is an intersection or a union of events and their complements."""
        return any(
            prod(sum(bool(side & part) for part in slices) for slices in self.slices) == side.bit_count()
            for side in (mask, self.whole ^ mask)
        )

    def _written_levels(self, axis: int, digits: list[int]) -> Formula:
        names = self._event_names[axis]
        levels = sorted(self.levels[axis][digit] for digit in digits)
        if levels == [0] or 1 < len(levels) == len(names) - 1:
            left_out = next(name for level, name in enumerate(names, 1) if level not in levels)
            is_equation = isinstance(left_out, Relation) and left_out.signs == ("=",)
            return replace(left_out, signs=("!=",)) if is_equation else Logic("not", (left_out,))
        return joined_by("or", [names[level - 1] for level in levels])

    def event(self, mask: int) -> Formula:
        """The event written in the user's names."""
        if mask in (0, self.whole):
            return Name("S") if mask else Name("∅")
        if len(axes := self.axes(mask)) == 1:
            (axis,) = axes
            return self._written_levels(axis, [digit for digit, part in enumerate(self.slices[axis]) if mask & part])
        if len(factors := self._independent_factors(mask)) > 1:
            return joined_by("and", map(self.event, factors))
        if len(factors := self._independent_factors(self.whole ^ mask)) > 1:
            return joined_by("or", [self.event(self.whole ^ factor) for factor in factors])
        parts, left = [], mask
        while left:
            # The largest intersection inside the event that holds its first uncovered region.
            fixed = dict(enumerate(self.digits[left.bit_length() - 1]))
            for axis in list(fixed):
                wider = reduce(and_, (self.slices[a][d] for a, d in fixed.items() if a != axis), self.whole)
                fixed = {a: d for a, d in fixed.items() if a != axis} if wider & ~mask == 0 else fixed
            parts.append(reduce(and_, (self.slices[axis][digit] for axis, digit in fixed.items())))
            left &= ~parts[-1]
        return joined_by("or", map(self.event, parts))

    def probability(self, mask: int, given: int | None = None, letters: Mapping[int, Formula] = {}) -> Formula:
        """P(mask | given), with its letter for an event that has one."""
        event, condition = (letters.get(part) or self.event(part) for part in (mask, given or self.whole))
        return applied("P", event, given=None if given in (None, self.whole) else condition)

    @cached_property
    def names(self) -> dict[sp.Basic, Formula]:
        return {coordinate: self.probability(mask) for coordinate, mask in self.intersections.items()}


def _shift(first: int, other: int) -> int:
    """How many bits lie between a region of one slice and the matching region of another."""
    return (other & -other).bit_length() - (first & -first).bit_length()
