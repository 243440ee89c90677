"""Aggregates over one run of like terms, which are replaced together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from symprob.derivation.steps import Derived, step
from symprob.families.by_formula import CDF
from symprob.families.distribution import Distribution
from symprob.inference.rules.family_sums import unused_letter
from symprob.model.law_questions import DistributionOf
from symprob.model.problem import Problem
from symprob.model.variables import Variable, draw, variables_in

Values = dict[sp.Basic, sp.Basic]


@dataclass(frozen=True)
class BlockOfTerms:
    """Aggregates over the same indices, with each one's body at the first term, as an ordinary variable."""

    problem: Problem
    parts: tuple[sp.Basic, ...]
    nodes: Sequence[Any]
    bodies: Sequence[sp.Expr]
    uses: Sequence[sp.Expr] = ()
    """The functions of the aggregates that the question needs."""

    @property
    def size(self) -> sp.Expr:
        return self.nodes[0].size

    @property
    def about_terms(self) -> Problem:
        return replace(self.problem.unconditioned, names={})

    @property
    def own_letter(self) -> str | None:
        """The letter that the user has given to a lone aggregate."""
        return None if self.nodes[1:] else self.problem.own_letter(self.nodes[0])

    def new(self, law: Distribution, stems: str, *, is_aggregate: bool = True) -> tuple[Variable, ...]:
        """Variables with this law, under the aggregate's own letter or one that the question does not use."""
        stem = (is_aggregate and self.own_letter) or unused_letter(self.problem, self.parts, stems)
        return draw(law, [(stem, place + 1 if law.dimension > 1 else None) for place in range(law.dimension)])

    def definition(self, variable: Variable, quantity: sp.Expr) -> tuple[Any, ...]:
        """The sides of `T = quantity`, or just T if that is the user's own letter for it."""
        return (variable,) if variable.stem == self.own_letter else (variable, "=", self.problem.show(quantity))


def with_one_step(values: Values, rule: str, *lines: Any, before: Sequence[Derived[Any]] = ()) -> Derived[Values]:
    return Derived(values, lambda: [*before, step(rule, *lines)])


def has_weights(block: BlockOfTerms) -> bool:
    return any(node.index in body.free_symbols for node, body in zip(block.nodes, block.bodies, strict=True))


def law_of_summand(block: BlockOfTerms, body: sp.Expr) -> Derived[Distribution] | None:
    """The law of one summand given the parameters."""
    if isinstance(body, Variable) and len(body.siblings) == 1 and not isinstance(body.law, CDF):
        return Derived(body.law)
    return None if any(v.parents for v in variables_in(body)) else block.about_terms.solve(DistributionOf(body))
