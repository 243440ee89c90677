"""Exact tests and intervals from one geometric observation, which tends to be large when its parameter is small."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from symprob.derivation.book_numbers import book_number
from symprob.derivation.formula import Name, applied, phrase, relation, show
from symprob.derivation.steps import Derived, Step, step
from symprob.errors import Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.families.discrete import Geometric
from symprob.model.inquiry import OPPOSITE
from symprob.statistics.counts import CountTest
from symprob.statistics.pivots import LIMIT_NAMES, Limits, Procedure
from symprob.statistics.tests import Test
from symprob.statistics.worked import Worked, constant


def _solved(power: sp.Expr, value: sp.Expr) -> Worked:
    """The p at which this power of 1 − p has this value."""
    return constant(1) - constant(value) ** (constant(1) / constant(power))


@dataclass(frozen=True, kw_only=True)
class TrialsToSuccess(Procedure):
    """The number of `trials`, called `name`, up to the first success."""

    name: Name
    trials: Worked
    ranges: Assumptions

    def test(self, null: sp.Expr, alternative: str) -> Test:
        return CountTest(
            *(self.method, self.name, self.trials, Geometric.of(null), OPPOSITE[alternative]),
            reason=phrase("statistics.why_trials"),
            ranges=self.ranges,
            law_at=lambda truth: Geometric.of(self.parameter.xreplace(truth)),
        )

    def limits(self, sides: str, tail_risk: sp.Expr) -> Derived[Limits]:
        if not (x := self.trials.value).is_number:
            raise Unsolved("statistics.needs_numbers")
        failure = show(1) - self.parameter
        tails = {">": ("<=", show(1) - failure**x), "<": (">=", failure ** (x - 1))}
        found = {">": _solved(x, 1 - tail_risk), "<": _solved(x - 1, tail_risk) if x != 1 else constant(1)}

        def working() -> Iterator[Step]:
            for side in sides:
                sign, formula = tails[side]
                tail, limit = applied("P", relation(self.name, sign, x)), found[side].line(LIMIT_NAMES[side])
                words = {"limit": LIMIT_NAMES[side], "parameter": self.parameter, "tail": tail}
                if found[side].value == 1:
                    yield step("statistics.end_of_range", limit, **words)
                else:
                    equation = relation(formula, "=", book_number(tail_risk))
                    yield step("statistics.geometric_tail", equation, limit, risk=book_number(tail_risk), **words)

        return Derived({side: found[side].value for side in sides}, working)
