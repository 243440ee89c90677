"""The input of Bayes' rule (priors and a likelihood) and its output (the posterior laws)."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import sympy as sp

from symprob.derivation.formula import Formula, Logic, Name, Value, applied, joined_by, show
from symprob.derivation.steps import Derived
from symprob.errors import NoMethod
from symprob.exact.assumptions import Assumptions
from symprob.exact.logic import substituted
from symprob.families.distribution import Distribution
from symprob.model.likelihood.opening_lines import likelihood_name
from symprob.model.variables import Variable, coordinates

Block = tuple[Variable, ...]
"""Variables that are drawn together."""


@dataclass(frozen=True)
class PriorAndLikelihood:
    """Priors, parents first, and a likelihood that is zero outside its support.

    `given` writes the evidence, and `letter` is free to name a normalising constant. With `named_only`, a posterior
    that is in no family is unsolved. `arguments` are the small letters that stand for capitals in a density.
    """

    priors: dict[Block, Distribution]
    likelihood: sp.Expr
    support: sp.Basic
    ranges: Assumptions
    given: Formula
    letter: Name
    named_only: bool
    arguments: dict[Variable, sp.Symbol]
    is_case: bool = False
    """Whether some finite parameters have been given values."""

    @cached_property
    def variables(self) -> list[Variable]:
        return [variable for block in self.priors for variable in block]

    def at(self, block: Block, point: sp.Basic, chance: sp.Expr, event: Formula) -> "PriorAndLikelihood":
        """The belief about the other variables in the case that a block is at a point, weighted by its chance."""
        values = coordinates(block, point)
        support = substituted(self.support, values)
        return replace(
            self,
            priors={other: law.substituted(values) for other, law in self.priors.items() if other != block},
            likelihood=sp.S.Zero if support is sp.false else chance * self._likelihood_at(values),
            support=support,
            is_case=True,
            given=Logic("comma", (event, self.given)),
        )

    def _likelihood_at(self, values: dict[sp.Basic, sp.Basic]) -> sp.Expr:
        """Sympy takes 0^(a - b) for 0^a / 0^b, so a power of zero is written as 1 where its exponent is 0, else 0."""
        factors = []
        for factor in sp.Mul.make_args(self.likelihood):
            base, exponent = (substituted(part, values) for part in factor.as_base_exp())
            if base != 0:
                factors.append(substituted(factor, values))
            elif -1 in self.ranges.signs(exponent):
                raise NoMethod()
            else:
                factors.append(sp.S.Zero if self.ranges.sign(exponent) == 1 else sp.KroneckerDelta(exponent, 0))
        return sp.Mul(*factors)

    def head(self, *variables: Variable, others: tuple[Variable, ...] = ()) -> Formula:
        """The posterior density's name."""
        return applied(Name("pi"), *map(self.show, variables), given=self.given_also(map(self.show, others)))

    @cached_property
    def names(self) -> dict[sp.Basic, Formula]:
        return {variable: show(symbol) for variable, symbol in self.arguments.items()}

    def show(self, expression: sp.Basic) -> Formula:
        """A function of the parameters, in the letters for their values."""
        return Value(expression, self.names) if expression.has(*self.names) else show(expression)

    def likelihood_head(self, *variables: Variable) -> Formula:
        return applied(likelihood_name(self.variables), *map(self.show, variables))

    def given_also(self, others: Iterable[Variable | Formula]) -> Formula:
        """The evidence after some variables that are held fixed."""
        return joined_by("comma", [*others, self.given])


@dataclass(frozen=True)
class Posterior:
    """The posterior laws, parents first, and formulas for variables that the others determine.

    `weight` is the integral of prior times likelihood, if it was asked for. It is positive given the `provisos`.
    """

    laws: dict[Block, Distribution]
    weight: sp.Expr
    working: Derived[None]
    provisos: tuple[sp.Basic, ...] = ()
    determined: dict[Variable, sp.Expr] = field(default_factory=dict)
