"""Samples of rows, each a new copy of several variables, such as a parent and its child."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import sympy as sp

from symprob.derivation.formula import listed, show
from symprob.errors import Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import all_of, conjuncts
from symprob.families.by_formula import CDF, UniformOn
from symprob.families.copies import Copies
from symprob.families.distribution import Distribution
from symprob.families.listed_laws import Draw
from symprob.model.data.row_law import RowLaw
from symprob.model.data.samples import GeneralSample, Sample, sample_of
from symprob.model.parameter_ranges import branch_laws, law_conditions
from symprob.model.problem import support_interior
from symprob.model.quantities import quantity
from symprob.model.variables import Variable, ancestry, descendants, draw, variables_in


def sample_of_rows(columns: Sequence[Variable], data: Iterable[Any] | GeneralSample) -> Sample:
    """The sample whose rows are new copies of the columns. Any prior above the columns is shared by all rows."""
    row = RowLaw(tuple(columns))
    _require_whole_rows(row)
    _require_valid_columns(row)
    variable = draw(row, [(column.stem, column.index) for column in columns])[0]
    sample = sample_of(variable, data, partial(_read_row, columns))
    if sample.censored:
        raise Invalid("data.row_length", row=sample.written, columns=variable.point)
    return sample


def _read_row(columns: Sequence[Variable], row: sp.Basic) -> sp.Tuple:
    if not isinstance(row, sp.Tuple) or len(row) != len(columns):
        raise Invalid("data.row_length", row=show(row), columns=listed(columns, "()"))
    return sp.Tuple(*(quantity(column).read(value) for column, value in zip(columns, row, strict=True)))


def _require_whole_rows(row: RowLaw) -> None:
    """Refuse rows that leave out a variable which would have to be drawn afresh with them."""
    fresh = descendants((sibling for column in row.columns for sibling in column.siblings), ancestry(row.columns))
    if hidden := sorted(fresh - set(row.columns), key=lambda variable: variable.serial):
        raise Unsolved("data.hidden_column", variable=hidden[0])


def _require_valid_columns(row: RowLaw) -> None:
    """Refuse a column whose law has no likelihood of its own, or is no law at some values of another column."""
    for column, cases in row.cases.items():
        if any(isinstance(law, Draw | Copies | CDF | UniformOn) or law.implicit for law in branch_laws([column])):
            raise Unsolved("data.column_law", variable=column)
        if not all(_is_valid_in_every_row(case.law, row.columns) for case in cases):
            raise Unsolved("data.column_range", variable=column)


def _is_valid_in_every_row(law: Distribution, columns: Sequence[Variable]) -> bool:
    needed = all_of(part for part in conjuncts(law.requirement()) if part is sp.false or part.has(*columns))
    supports = map(support_interior, ancestry(variables_in(needed)))
    is_whole = all(size.is_integer for size in law.whole_parameters() if size.has(*columns))
    return is_whole and bool(Assumptions().assuming(*law_conditions(law), *supports).holds(needed))
