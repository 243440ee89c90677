"""The domain of an expression as it was typed. Sympy cancels X/X at once, so this is recorded as it is built."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.exact.logic import all_of, any_of, conjuncts, negation, substituted
from symprob.exact.pickling import new_serial

Guards = tuple[sp.Basic, ...]
"""Conditions that all hold, from the outermost in."""


@dataclass(frozen=True)
class Exclusion:
    """The `part` of an expression has no real value `where` a condition holds, which matters if its `guards` hold."""

    part: Formula
    where: sp.Basic
    guards: Guards = ()

    @cached_property
    def guard(self) -> sp.Basic:
        return all_of(self.guards)

    @property
    def event(self) -> sp.Basic:
        """The outcomes at which this leaves the whole expression without a value."""
        return all_of([self.where, self.guard])


@dataclass(frozen=True, eq=False, repr=False)
class Domain:
    """What one operation excludes, and the domains of its operands, which count only where the `guard` holds.

    Operands are shared and not copied, so that a step of a long recursion takes constant time.
    """

    excluded: tuple[Exclusion, ...] = ()
    operands: tuple["Domain", ...] = ()
    guard: sp.Basic = sp.true
    serial: int = field(default_factory=new_serial)

    def __reduce_ex__(self, protocol: Any) -> Any:
        # That domain is recognised by its identity, and so is pickled by its name.
        return "EVERYWHERE" if self is EVERYWHERE else super().__reduce_ex__(protocol)

    def only_if(self, guard: sp.Basic) -> "Domain":
        """The domain of an expression that is looked at only where the guard holds."""
        if self is EVERYWHERE or guard is sp.true:
            return self
        return EVERYWHERE if guard is sp.false else Domain((), (self,), guard)

    def _nodes(self) -> list["Domain"]:
        """This domain and all below it, operands first."""
        found, pending = {self}, [self]
        while pending:
            fresh = set(pending.pop().operands) - found
            found |= fresh
            pending += fresh
        return sorted(found, key=lambda node: node.serial)

    def conditions(self) -> list[sp.Basic]:
        """Where some part has no value, whether or not a guard protects it."""
        return list(dict.fromkeys(each.where for node in self._nodes() for each in node.excluded))

    def expressions(self) -> list[sp.Basic]:
        """Every condition and guard."""
        return [*self.conditions(), *(node.guard for node in self._nodes())]

    def exclusions(self) -> list[Exclusion]:
        """One exclusion for each condition, with its guard; those of inner parts come first."""
        nodes = self._nodes()
        paths_to_node: dict[Domain, list[Guards]] = defaultdict(list, {self: [()]})
        paths_to_condition: dict[sp.Basic, list[Guards]] = defaultdict(list)
        for node in reversed(nodes):
            guards = _merged_guards(paths_to_node[node]) + conjuncts(node.guard)
            for operand in node.operands:
                paths_to_node[operand].append(guards)
            for each in node.excluded:
                paths_to_condition[each.where].append(guards)
        found: dict[sp.Basic, Exclusion] = {}
        for each in (each for node in nodes for each in node.excluded):
            if each.where not in found:
                found[each.where] = replace(each, guards=_merged_guards(paths_to_condition[each.where]))
        return list(found.values())

    def without(self, symbols: Sequence[sp.Basic]) -> "Domain":
        """The domain less all that it says of these symbols."""
        parts = []
        for each in self.exclusions():
            if not each.where.has(*symbols):
                guard = all_of(part for part in each.guards if not part.has(*symbols))
                parts.append(Domain((Exclusion(each.part, each.where),)).only_if(guard))
        return domain_of(parts)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> "Domain":
        """The domain with values for some symbols and variables."""
        if self is EVERYWHERE or not values:
            return self
        copies: dict[Domain, Domain] = {}
        for node in self._nodes():
            excluded = tuple(replace(each, where=substituted(each.where, values)) for each in node.excluded)
            operands = tuple(copies[operand] for operand in node.operands)
            copies[node] = Domain(excluded, operands, substituted(node.guard, values))
        return copies[self]


EVERYWHERE = Domain()


def _merged_guards(paths: list[Guards]) -> Guards:
    """The guards of a part reached by several paths. Those in common are kept apart, or they would double."""
    if len(paths) == 1:
        return paths[0]
    common = set(paths[0]).intersection(*paths[1:])
    rests = {all_of(guard for guard in path if guard not in common) for path in paths}
    both_branches = any(negation(rest) in rests for rest in rests)
    on_some_path = () if both_branches else conjuncts(any_of(rests))
    return (*(guard for guard in paths[0] if guard in common), *on_some_path)


def domain_of(values: Iterable[Any], excluded: Iterable[Exclusion] = ()) -> Domain:
    """Where all the values are defined, less what is `excluded`. They are domains, things that have one, or lists."""
    operands = dict.fromkeys(map(_domain_of_one, values))
    operands.pop(EVERYWHERE, None)
    if not (own := tuple(excluded)) and len(operands) < 2:
        return next(iter(operands), EVERYWHERE)
    return Domain(own, tuple(operands))


def _domain_of_one(value: Any) -> Domain:
    if isinstance(value, list | tuple | dict):
        return domain_of(value.values() if isinstance(value, dict) else value)
    found = getattr(value, "domain", value)
    return found if isinstance(found, Domain) else EVERYWHERE
