"""Exact arithmetic on probabilities: flint's fractions where they are rational, and otherwise sympy's polynomials."""

from collections.abc import Iterable
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mat
from sympy.polys.constructor import construct_domain

from symprob.errors import Unsolved
from symprob.exact.numbers import from_flint
from symprob.inference.finite.engine.weights import lowest_terms
from symprob.thresholds.chains import LEAST_STATES_FOR_DENSE_SOLVER, MOST_SYMBOLIC_STATES

Element = Any


class Field:
    """The least field that holds some values or, without `division`, the least ring."""

    def __init__(self, values: Iterable[sp.Expr], *, division: bool = True) -> None:
        values = list(values)
        self.is_rational = all(value.is_Rational for value in values)
        self.zero, self.one = fmpq(0), fmpq(1)
        if not self.is_rational:
            different = list(dict.fromkeys(values))
            self._domain, elements = construct_domain(different, field=division, extension=True)
            self._elements = dict(zip(different, elements, strict=True))
            self.zero, self.one = self._domain.zero, self._domain.one

    def element(self, value: sp.Expr) -> Element:
        """One of the values that the field was made for."""
        return fmpq(value.p, value.q) if self.is_rational else self._elements[value]

    def expression(self, element: Element) -> sp.Expr:
        return from_flint(element) if self.is_rational else lowest_terms(self._domain.to_sympy(element))

    def solve(self, rows: list[dict[int, Element]], constants: list[Element]) -> list[Element]:
        """The solution of x = Ax + b, where I − A is invertible and A is given by its rows' nonzero entries."""
        size = len(rows)
        if not self.is_rational and size > MOST_SYMBOLIC_STATES:
            raise Unsolved("chains.many_states")
        dense = size >= LEAST_STATES_FOR_DENSE_SOLVER and sum(map(len, rows)) > 6 * size
        if self.is_rational and dense:
            entries = [int(i == j) - row.get(j, self.zero) for i, row in enumerate(rows) for j in range(size)]
            return list(fmpq_mat(size, size, entries).solve(fmpq_mat(size, 1, constants)).entries())
        return self._eliminate([dict(row) for row in rows], list(constants))

    def _eliminate(self, rows: list[dict[int, Element]], constants: list[Element]) -> list[Element]:
        """Gaussian elimination from the last unknown to the first. A substochastic matrix needs no pivoting."""
        users: list[set[int]] = [set() for _ in rows]
        for i, row in enumerate(rows):
            for j in row:
                users[j].add(i)
        for k in reversed(range(len(rows))):
            scale = self.one / (self.one - rows[k].pop(k, self.zero))
            rows[k], constants[k] = {j: x * scale for j, x in rows[k].items()}, constants[k] * scale
            for i in (i for i in users[k] if i < k):
                factor = rows[i].pop(k)
                constants[i] += factor * constants[k]
                for j, x in rows[k].items():
                    rows[i][j] = rows[i].get(j, self.zero) + factor * x
                    users[j].add(i)
        for k, row in enumerate(rows):
            constants[k] = sum((x * constants[j] for j, x in row.items()), constants[k])
        return constants
