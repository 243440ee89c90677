"""Numbers that are to be described, with no model behind them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Formula, Name, abridged, listed, phrase, relation
from symprob.errors import Invalid
from symprob.model.data.summaries import Summary
from symprob.thresholds.worksheet import MOST_LIST_ITEMS_SHOWN, MOST_TABLE_ENTRIES_SHOWN

Class = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class DataSet:
    """A list of values, or values with `frequencies`. Those of grouped data are the midpoints of its `classes`."""

    values: tuple[sp.Expr, ...]
    frequencies: tuple[sp.Expr, ...] = ()
    classes: tuple[Class, ...] = ()
    summary: Summary | None = None
    """The totals, if they are all that is known."""
    letter: str = "x"
    title: Formula | None = None
    """Its name, if that is too long to be its letter."""
    index: Formula | None = None
    """What tells its statistics from those of other data."""
    gap: sp.Expr = sp.S.Zero
    """The distance between the classes as they were written."""

    @classmethod
    def grouped(cls, classes: list[Class], frequencies: list[sp.Expr]) -> "DataSet":
        """Classes such as 10–19 and 20–29 hold rounded values, and so meet halfway across their gap."""
        gap, *others = {after[0] - before[1] for before, after in pairwise(classes)} or {sp.S.Zero}
        if others or not all(x.is_Rational for ends in classes for x in ends) or gap < 0:
            raise Invalid("descriptive.classes")
        classes = [(low - gap / 2, high + gap / 2) for low, high in classes]
        if any(low >= high for low, high in classes):
            raise Invalid("descriptive.classes")
        return cls(tuple((low + high) / 2 for low, high in classes), tuple(frequencies), tuple(classes), gap=gap)

    @cached_property
    def rows(self) -> list[tuple[sp.Expr, sp.Expr]]:
        """Each value with its frequency."""
        return list(self.summary or zip(self.values, self.frequencies or [sp.S.One] * len(self.values), strict=True))

    @cached_property
    def size(self) -> sp.Expr:
        return self.summary.size if self.summary else sp.Add(*(count for _, count in self.rows))

    @property
    def name(self) -> Formula:
        return Name(self.letter)

    @property
    def written(self) -> Formula:
        """The list or the table as it was stated."""
        if not self.frequencies:
            return listed(abridged(map(book_number, self.values), MOST_LIST_ITEMS_SHOWN), "()")
        limits = [written_class((low + self.gap / 2, high - self.gap / 2)) for low, high in self.classes]
        rows = zip(limits or map(book_number, self.values), self.frequencies, strict=True)
        return listed(abridged((relation(key, ":", count) for key, count in rows), MOST_TABLE_ENTRIES_SHOWN), "{}")


@dataclass(frozen=True)
class Description:
    """The claim that a value is the statistic with this worksheet `name`, of one data set or of a pair."""

    name: str
    data: tuple[DataSet, ...]
    level: sp.Expr = sp.S.Half


def written_class(ends: Class) -> Formula:
    return phrase("descriptive.class", low=book_number(ends[0]), high=book_number(ends[1]))
