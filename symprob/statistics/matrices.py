"""Inverses and ranks of the small symmetric matrices that hold sums of squares and information."""

import sympy as sp

from symprob.errors import Unsolved
from symprob.exact.constants import number_sign
from symprob.exact.factors import factored_fraction
from symprob.thresholds.statistics import LARGEST_SYMBOLIC_INVERSE


def is_zero(value: sp.Expr) -> bool:
    """Whether a constant is zero, or a formula is so identically."""
    if not value.is_number:
        return bool(factored_fraction(value) == 0)
    if (sign := number_sign(value)) is None:
        raise Unsolved("answer.no_order", first=value, second=0)
    return sign == 0


def independent_columns(matrix: sp.Matrix) -> list[int]:
    """The places of the first columns that span the others."""
    return list(matrix.rref(iszerofunc=is_zero, simplify=False)[1])


def inverse(matrix: sp.Matrix) -> sp.Matrix | None:
    """The inverse of a symmetric matrix; None if it has none."""
    size = matrix.rows
    if all(matrix[i, j] == 0 for i in range(size) for j in range(i)):
        entries = list(matrix.diagonal())
        return None if any(map(is_zero, entries)) else sp.diag(*(1 / entry for entry in entries))
    if all(entry.is_Rational for entry in matrix):
        return matrix.inv() if matrix.rank() == size else None
    if size > LARGEST_SYMBOLIC_INVERSE:
        raise Unsolved("statistics.large_matrix")
    # In letters the cofactors are quick, where sympy would multiply the entries out.
    letters = {entry: sp.Dummy() for entry in matrix if not entry.is_Rational}
    general, back = matrix.applyfunc(lambda entry: letters.get(entry, entry)), {y: x for x, y in letters.items()}
    determinant = general.det(method="berkowitz").xreplace(back)
    return None if is_zero(determinant) else general.adjugate().xreplace(back) / determinant
