"""Statistics of a general sample of rows: how many rows fall in a class, and a column's mean and spread within it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprob.derivation.formula import Formula, Name, Value, listed, phrase, quotient, relation
from symprob.exact.logic import all_of, compare
from symprob.model.likelihood.sample_statistics import GeneralSampleSums, expand_statistics, statistic_names

RowClass = Mapping[sp.Symbol, sp.Basic]
"""The values that some columns have in every row of a class."""


@dataclass
class ClassSums(GeneralSampleSums):
    """The rows of a general sample in which some columns have given values, which `label` writes as a subscript.

    The mean of an empty class has no value, but it is only ever multiplied by the class's size.
    """

    label: Formula | None = None
    indicator: sp.Expr = sp.S.One

    def _if_selected(self, body: sp.Expr) -> sp.Expr:
        return self.indicator * body

    def total(self, function: sp.Expr) -> sp.Expr:
        if function not in self.xs or self.label is None:
            return super().total(function)
        plain, written = self._sum_over_sample(function)
        name = Name(function.name, self.label, accent="bar")
        definition = quotient(written, Value(self.size, statistic_names(self.found.values())))
        mean = self._statistic_symbol(
            f"{function.name}bar", plain / expand_statistics(self.size, self.found.values()), name, definition
        )
        self.know(*replace(self, selection=sp.true)._sign_facts(function, mean))
        return self.size * mean

    def centred_products(self, first: sp.Expr, second: sp.Expr) -> sp.Expr:
        if first != second or first not in self.xs or self.label is None:
            return super().centred_products(first, second)
        plain, written = self._sum_over_sample((first - self.total(first) / self.size) ** 2)
        name = Name("Q", listed([Name(first.name), self.label]))
        return self._statistic_symbol("Q", plain, name, written, nonnegative=True)

    def split(self, fixed: RowClass, x: sp.Symbol, values: Sequence[sp.Basic]) -> list["ClassSums"]:
        """This class, in which the columns are `fixed`, divided by the values of another. The last takes the rest."""
        parts, uncounted = [], self.size
        for place, value in enumerate(values, 1):
            equations = {**fixed, x: value}.items()
            selection = all_of(compare(column, "==", value) for column, value in equations)
            label = listed(relation(Name(column.name), "=", value) for column, value in equations)
            part = replace(
                self,
                selection=selection,
                label=label,
                indicator=self.indicator * _indicator(x, value, values),
                size=uncounted,
            )
            if place < len(values):
                part.size = part._count()
                uncounted -= part.size
            elif place > 1:
                self.know(uncounted >= 0)
            parts.append(part)
        return parts

    def _count(self) -> sp.Symbol:
        terms = {x: Name(x.name, Name("i")) for x in self.xs}
        meaning = phrase("likelihood.number_of", condition=Value(self.selection, terms))
        count = self._statistic_symbol(
            "N", self._sum_over_sample(sp.S.One)[0], Name("N", self.label), meaning, rational=True
        )
        self.know(count >= 0)
        return count


def _indicator(x: sp.Symbol, value: sp.Basic, values: Sequence[sp.Basic]) -> sp.Expr:
    """1 where x has the value, and 0 where it has another of the values. For 0 and 1, books write 1 - x and x."""
    if set(values) == {0, 1}:
        return x if value == 1 else 1 - x
    return sp.KroneckerDelta(x, value)
