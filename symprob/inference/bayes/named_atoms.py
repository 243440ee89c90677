"""A sympy atom that prints as a short name, for a normalising constant."""

from typing import Any

import sympy as sp

from symprob.derivation.formula import Formula
from symprob.exact.balls import ball, ball_as_float


class NormalisingConstant(sp.AtomicExpr):
    """A normalising constant that has no closed form."""

    __slots__ = ("value", "written")
    value: sp.Expr
    written: Formula
    is_commutative = True
    is_number = True
    is_positive = True

    def __new__(cls, value: sp.Expr, written: Formula) -> "NormalisingConstant":
        constant: NormalisingConstant = super().__new__(cls)
        constant.value, constant.written = value, written
        return constant

    def _hashable_content(self) -> tuple[sp.Expr]:
        return (self.value,)

    def _sympystr(self, printer: Any) -> str:
        return str(printer.doprint(self.value))

    def enclosure(self) -> Any:
        return ball(self.value)

    def _eval_evalf(self, precision: int) -> sp.Expr | None:
        return ball_as_float(self.enclosure, precision)
