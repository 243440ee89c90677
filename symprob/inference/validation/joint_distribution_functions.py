"""A joint distribution function that is one smooth formula on a rectangle, and so has a density."""

from dataclasses import dataclass

import sympy as sp

from symprob.derivation.formula import applied, relation
from symprob.derivation.steps import Derived, step
from symprob.errors import Invalid, Unsolved
from symprob.exact.assumptions import Assumptions
from symprob.exact.branches import resolve_branches
from symprob.exact.identities import merge_powers
from symprob.exact.logic import all_of, conjuncts
from symprob.families.by_formula import CDF, Density
from symprob.inference.validation.normalisation import RequiredValue, seems_identically_zero

_LOW, _HIGH = 0, 1


@dataclass(frozen=True)
class JointCdf:
    """The `formula` of a `law` inside the `region`, a rectangle with these `ends` for each variable."""

    law: CDF
    formula: sp.Expr
    region: sp.Basic
    ends: dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]
    ranges: Assumptions

    @classmethod
    def of(cls, law: CDF, ranges: Assumptions) -> "JointCdf":
        ranges = ranges.assuming(*law.stated_ranges)
        branches = resolve_branches(law.formula, ranges.assuming(law.region), list(law.variables))
        pieces = [(held, piece) for held, piece in branches if piece != 0]
        if law.dimension != 2 or len(pieces) != 1 or pieces[0][1].has(sp.floor, sp.ceiling, sp.Mod):
            raise Unsolved("laws.joint_cdf_form")
        ((held, formula),) = pieces
        region = all_of([law.region, *held])
        for edge in conjuncts(region):
            if not edge.is_Relational or isinstance(edge, sp.Eq | sp.Ne) or all(map(edge.has, law.variables)):
                raise Unsolved("laws.joint_cdf_form")
        spans = {x: Assumptions().assuming(region).interval(x) for x in law.variables}
        stated = {x: Assumptions().assuming(law.region).interval(x) for x in law.variables}
        # A formula that goes back to 0 beyond an upper end is no distribution function.
        if any(not isinstance(span, sp.Interval) or span.sup != stated[x].sup for x, span in spans.items()):
            raise Unsolved("laws.joint_cdf_form")
        return cls(law, formula, region, {x: (span.inf, span.sup) for x, span in spans.items()}, ranges)

    def _at_end(self, formula: sp.Expr, x: sp.Symbol, end: int) -> sp.Expr:
        # Late, because it loads the integrator, which most worksheets never need.
        from symprob.exact.regions.jumps import one_sided_limit

        inside = self.ranges.assuming(self.region).without(x)
        limit = one_sided_limit(formula, x, self.ends[x][end], 1 if end == _LOW else -1, inside)
        if limit.has(sp.Limit, sp.AccumBounds):
            raise Unsolved("laws.undecided", value=self.formula)
        return limit

    def corner_values(self) -> list[RequiredValue]:
        """The function is 1 at the upper corner, and 0 at the two beside it."""
        return [self._corner(*ends) for ends in ((_HIGH, _HIGH), (_LOW, _HIGH), (_HIGH, _LOW))]

    def _corner(self, first: int, second: int) -> RequiredValue:
        x, y = self.law.variables
        value, wanted = self._at_end(self._at_end(self.formula, x, first), y, second), sp.Integer(first * second)
        line = relation(applied("F", self.ends[x][first], self.ends[y][second]), "=", value, "=", wanted)
        return RequiredValue(value, Derived(None, lambda: [step("laws.limit", line)]), wanted, "laws.wrong_limit")

    def density(self) -> Density:
        """The mixed derivative, whose integral is the function again if that is 0 along both lower edges."""
        x, y = self.law.variables
        for edge in (self._at_end(self.formula, variable, _LOW) for variable in (x, y)):
            if not seems_identically_zero(edge, self.ranges.assuming(self.region)):
                raise Invalid("laws.wrong_limit", total=edge, wanted=0)
        law = Density((x, y), merge_powers(sp.factor(self.formula.diff(x, y))), self.region)
        law.is_derivative = True
        return law
