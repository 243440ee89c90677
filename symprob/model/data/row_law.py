"""The joint law of one row of data, such as a class and its features, in which some columns depend on others."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

import sympy as sp

from symprob.derivation.formula import Formula, listed, relation
from symprob.errors import NoMethod
from symprob.exact.logic import all_of, conjuncts
from symprob.exact.numbers import Label
from symprob.families.discrete import Bernoulli
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Switch
from symprob.model.variables import Variable, are_discrete, has_finite_support, new_copies
from symprob.thresholds.model import MOST_PARENT_CASES


class ParentCase(NamedTuple):
    """Values of the finite columns that a column depends on, and its law given them."""

    parents: dict[Variable, sp.Basic]
    law: Distribution


class RowLaw(Distribution, public=False):
    """The product of each column's law given the others. The `columns` are local: each row has new copies of them.

    It has no density of its own, since some columns may be discrete and others not.
    """

    def __init__(self, columns: tuple[Variable, ...]) -> None:
        self.columns = columns
        self.parameters = tuple(parameter for column in self.draws for parameter in column.law.parameters)
        self.written = self.write()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowLaw) and self.columns == other.columns

    def __hash__(self) -> int:
        return hash(self.columns)

    def write(self) -> Formula:
        return listed((relation(column.point, "~", column.law) for column in self.draws), "()")

    @property
    def draws(self) -> list[Variable]:
        """The first component of each draw, parents first."""
        return sorted((column for column in self.columns if column.position == 0), key=lambda column: column.serial)

    def parents_of(self, column: Variable) -> list[Variable]:
        """The columns that this one depends on."""
        return [parent for parent in column.parents if parent in self.columns]

    @cached_property
    def cases(self) -> dict[Variable, list[ParentCase]]:
        """Each draw's law for every combination of the values of its finite parents, unless those are too many."""
        found: dict[Variable, list[ParentCase]] = {}
        for column in self.draws:
            choices = {p: listed_values(case.law for case in found.get(p, [])) for p in self.parents_of(column)}
            choices = {parent: values for parent, values in choices.items() if values}
            if prod(map(len, choices.values())) > MOST_PARENT_CASES:
                choices = {}
            combinations = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
            found[column] = [ParentCase(values, column.law.substituted(values)) for values in combinations]
        return found

    def values_of(self, column: Variable) -> list[sp.Basic]:
        """The values that a finite column takes in any of its cases."""
        return listed_values(case.law for case in self.cases[column])

    @property
    def laws(self) -> list[Distribution]:
        """The laws of all the columns in all their cases."""
        return [case.law for cases in self.cases.values() for case in cases]

    @property
    def discrete(self) -> bool:  # type: ignore[override]
        return are_discrete(self.columns)

    @property
    def dimension(self) -> int:
        return len(self.columns)

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        return frozenset().union(*(column.law.free_symbols for column in self.columns)) - set(self.columns)

    def substituted(self, values: Mapping[sp.Basic, sp.Basic]) -> Distribution:
        replaced = {symbol: values[symbol] for symbol in self.free_symbols if symbol in values}
        if not replaced:
            return self
        for column in self.draws:
            replaced |= new_copies(column.siblings, column.law.substituted(replaced))
        return RowLaw(tuple(replaced[column] for column in self.columns))

    def requirement(self) -> sp.Basic:
        # What a law requires of another column was shown to hold when the rows were observed.
        return all_of(part for law in self.laws for part in conjuncts(law.requirement()) if not part.has(*self.columns))

    def whole_parameters(self) -> tuple[sp.Expr, ...]:
        return tuple(size for law in self.laws for size in law.whole_parameters() if not size.has(*self.columns))

    def is_integer(self, position: int = 0) -> bool:
        return bool(self.columns[position].is_integer)

    def labels(self, position: int = 0) -> frozenset[Label]:
        return self.columns[position].labels

    def support(self, x: sp.Basic) -> sp.Basic:
        raise NoMethod()

    def density(self, x: sp.Basic) -> sp.Expr:
        raise NoMethod()


def listed_values(laws: Iterable[Distribution]) -> list[sp.Basic]:
    """The values of any of the laws, a success before a failure; none unless they are a few constants."""
    values: list[sp.Basic] = []
    for law in laws:
        if law.dimension > 1 or isinstance(law, Switch) or not has_finite_support(law):
            return []
        low, high = law.bounds()
        if (high - low).is_Integer and high - low > MOST_PARENT_CASES:
            return []
        if (outcomes := law.outcomes()) is None or any(value.free_symbols for value, _ in outcomes):
            return []
        values += [value for value, _ in (outcomes[::-1] if isinstance(law, Bernoulli) else outcomes)]
    return list(dict.fromkeys(values))


def columns_of(variable: Variable) -> tuple[Variable, ...]:
    """The variables that one observation of this one gives values to."""
    return variable.law.columns if isinstance(variable.law, RowLaw) else variable.siblings
