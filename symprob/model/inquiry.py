"""What is asked of the data by an interval or a test: its alternative, level and method."""

from dataclasses import dataclass
from typing import Self

import sympy as sp

from symprob.exact.numbers import Label
from symprob.model.variables import Variable

EXACT, WALD, SCORE, LIKELIHOOD = METHODS = ("exact", "wald", "score", "likelihood")
PARAMETERS, FIT, TABLE = "parameters", "fit", "table"
OPPOSITE = {"!=": "!=", "<": ">", ">": "<"}


@dataclass(frozen=True)
class Inquiry:
    """The settings of an interval or a test, which its claim holds as its points.

    The claim's targets are the quantity to estimate or, by the `subject` of a null hypothesis, the gaps that it says
    are zero, the variable whose fit is tested, or a table of counts.
    """

    subject: str = PARAMETERS
    alternative: str = "!="
    """How the gap compares with zero if the null is false. A lower bound goes with `>`, and an upper one with `<`."""
    risk: sp.Expr = sp.S.Zero
    """The level α of a test, or 1 less that of an interval."""
    method: str = ""
    """One of the `METHODS`; none for the model's default."""
    against: sp.Expr = sp.S.Zero
    """The gap under a simple alternative, if there is one."""
    truth: tuple[tuple[sp.Expr, sp.Expr], ...] = ()
    """The sides of the equations that say at which parameters a power is wanted."""
    declared: tuple[Variable, ...] = ()
    """The variables that will be observed, where there are no data yet."""

    @property
    def tail_risk(self) -> sp.Expr:
        """The share of the risk that each tail in use gets."""
        return self.risk / 2 if self.alternative == "!=" else self.risk

    def as_points(self) -> tuple[sp.Basic, ...]:
        words = (Label(self.subject), Label(self.alternative), Label(self.method))
        return (*words, self.risk, self.against, sp.Tuple(*self.truth), *self.declared)

    @classmethod
    def from_points(cls, points: tuple[sp.Basic, ...]) -> Self:
        subject, alternative, method, risk, against, truth, *declared = points
        pairs = tuple((symbol, value) for symbol, value in truth)
        return cls(subject.name, alternative.name, risk, method.name, against, pairs, tuple(declared))
