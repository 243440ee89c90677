"""A discrete model as cells: weights on regions of integer points, which are still to be summed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import sympy as sp

from symprob import limits
from symprob.derivation.steps import Derived, step
from symprob.errors import NoMethod, Unsolved
from symprob.exact.logic import all_of, substituted
from symprob.exact.names import unused_name
from symprob.families.by_formula import Mass
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Distribution, as_point, components_of
from symprob.families.listed_laws import Draw, ListedDistribution, Switch
from symprob.inference.rules.model_structure import require_joint_law, urn_sequences
from symprob.model.problem import Problem
from symprob.model.variables import Variable, are_discrete, has_finite_support
from symprob.thresholds.sums_and_integrals import MOST_FINITE_INDICES


@dataclass(frozen=True)
class LatticeCell:
    """The sum of `weight` over the integer values of `indices` that satisfy `condition`.

    For a table, `key` holds the values of the row that the cell adds to. The other fields are for the working: the sums
    already done are `summand` over the limits in `done`, innermost first, and `working` tells how; `remarks` tell of
    changes of index, and `point` is what became of the first indices.
    """

    condition: sp.Basic
    weight: sp.Expr
    key: sp.Tuple
    indices: tuple[sp.Symbol, ...] = ()
    summand: sp.Expr = sp.S.Zero
    done: sp.Tuple = sp.Tuple()  # noqa: RUF009
    working: tuple[Derived[object], ...] = ()
    remarks: tuple[Derived[None], ...] = ()
    point: sp.Tuple = sp.Tuple()  # noqa: RUF009

    def at(self, values: Mapping[sp.Basic, sp.Basic]) -> "LatticeCell":
        """The cell with values for some of its indices or parts. An empty one is not evaluated further."""
        condition = substituted(self.condition, values)
        if condition is sp.false:
            return replace(self, condition=condition)
        parts = self.weight, self.key, self.summand, self.done, self.point
        weight, key, summand, done, point = (substituted(part, values) for part in parts)
        indices = tuple(index for index in self.indices if index not in values)
        return LatticeCell(condition, weight, key, indices, summand, done, self.working, self.remarks, point)

    def new_index(self, name: str) -> sp.Dummy:
        """An index that the cell does not use."""
        parts = sp.Tuple(self.condition, self.weight, self.key, self.done, *self.indices)
        return index_named(name, {symbol.name for symbol in parts.free_symbols})

    def with_remark(self, rule: str, **words: Any) -> "LatticeCell":
        return replace(self, remarks=(*self.remarks, Derived(None, lambda: [step(rule, **words)])))

    def where(self, *conditions: sp.Basic) -> "LatticeCell":
        return replace(self, condition=all_of([self.condition, *conditions]))


def index_named(name: str, taken: set[str]) -> sp.Dummy:
    """An integer index with this name or, if that is taken, another; its name is then taken too."""
    taken.add(chosen := unused_name([name, *"kjimrs"], taken))
    return _index(chosen)


@cache
def _index(name: str) -> sp.Dummy:
    """One symbol for each name, so that a sum that is needed twice is done and shown once."""
    return sp.Dummy(name, integer=True)


def taken_names(problem: Problem, *targets: sp.Basic) -> set[str]:
    """The names that an index must not have."""
    return {"e", "u", *(symbol.name for symbol in problem.symbols_used(targets))}


def index_for(quantity: sp.Basic, taken: set[str]) -> sp.Dummy:
    """The index that stands for the values of a quantity: x for X, and k where that would not do."""
    if not isinstance(quantity, Variable) or len(quantity.stem) > 2:
        return index_named("k", taken)
    return index_named(f"{quantity.stem.lower()}{'' if quantity.index is None else quantity.index}", taken)


def require_discrete_law(problem: Problem, *targets: sp.Basic) -> None:
    require_joint_law(problem, *targets)
    if not are_discrete(problem.variables(*targets)):
        raise NoMethod()


def lattice_cells_of(
    problem: Problem, event: sp.Basic, quantity: sp.Expr, key: tuple[sp.Basic, ...] = ()
) -> list[LatticeCell]:
    """The quantity times the joint mass, on the event; `Unsolved` unless there is a joint law of discrete variables."""
    require_discrete_law(problem, event, quantity, *key)
    variables = problem.unconditioned.variables(event, quantity, *key)
    if len(variables) > (
        MOST_FINITE_INDICES if all(has_finite_support(v.law) for v in variables) else limits.LATTICE_DIMENSIONS
    ):
        raise Unsolved("countable.too_many_sums", limit=limits.LATTICE_DIMENSIONS)
    taken = taken_names(problem, event, quantity, *key)
    draws: dict[Variable, list[Variable]] = {}
    for variable in variables:
        draws.setdefault(variable.siblings[0], []).append(variable)
    counts = [v for first in draws for v in first.siblings if not isinstance(v.law, ListedDistribution)]
    # A lone count keeps the k in which its mass function is stated.
    is_lone = len(counts) == 1 and (not isinstance(law := counts[0].law, Mass) or law.variables[0].name == "k")
    indices = {v: index_named("k", taken) if is_lone else index_for(v, taken) for v in counts}
    cells = [LatticeCell(event, quantity, sp.Tuple(*key))]
    # Children go first, so that their parents' values reach their masses.
    for used in reversed(draws.values()):
        cells = [new for cell in cells for new in _times_mass(cell, used[0].law, used, indices)]
        cells = [cell for cell in cells if cell.condition is not sp.false and cell.weight != 0]
        if len(cells) > limits.LATTICE_CELLS:
            raise Unsolved("countable.too_many_cells", limit=limits.LATTICE_CELLS)
    return [replace(cell, point=sp.Tuple(*cell.indices)) for cell in cells]


def _times_mass(
    cell: LatticeCell, law: Distribution, used: list[Variable], indices: dict[Variable, sp.Dummy]
) -> Iterator[LatticeCell]:
    """The cell times the mass of one draw: a cell for each listed value, or else one with new indices."""
    siblings = used[0].siblings
    if isinstance(law, Switch):
        for test, branch in law.branches():
            yield from _times_mass(cell.where(test), branch, used, indices)
        return
    if isinstance(law, Draw):
        if len(law.values) ** len(used) > limits.LATTICE_CELLS:
            raise Unsolved("countable.too_many_cells", limit=limits.LATTICE_CELLS)
        siblings, outcomes = tuple(used), urn_sequences(law, len(used))
    elif isinstance(law, ListedDistribution | Bernoulli):
        outcomes = law.outcomes() or []
    else:
        own = tuple(indices[sibling] for sibling in siblings)
        placed = cell.at(dict(zip(siblings, own, strict=True))).where(law.support(as_point(own)))
        mass = sp.powsimp(law.density(as_point(own)), combine="exp")
        yield replace(placed, weight=placed.weight * mass, indices=(*placed.indices, *own[::-1]))
        return
    for value, chance in outcomes:
        if chance != 0:
            placed = cell.at(dict(zip(siblings, components_of(value), strict=True)))
            yield replace(placed, weight=placed.weight * chance)
