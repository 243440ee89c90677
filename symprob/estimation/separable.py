"""A likelihood that is a product of factors with no unknown in common, each of which can be maximised by itself."""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from symprob.exact.assumptions import Assumptions
from symprob.exact.linked_groups import linked_groups
from symprob.exact.logic import conjuncts
from symprob.model.likelihood.product import Likelihood


class SeparateFactor(NamedTuple):
    """The factor that holds some `unknowns`, and the `targets` that are functions of them."""

    unknowns: tuple[sp.Symbol, ...]
    targets: tuple[sp.Expr, ...]
    likelihood: Likelihood


def separate_factors(
    likelihood: Likelihood, unknowns: Sequence[sp.Symbol], targets: Sequence[sp.Expr], ranges: Assumptions
) -> list[SeparateFactor]:
    """The factors that the targets need, such that no power, condition or target ties two of them together."""
    supports = conjuncts(likelihood.support)
    ties = [*targets, *(sp.Tuple(*power) for power in likelihood.varying), *supports, *ranges.conditions]
    found = []
    for group in map(tuple, linked_groups(unknowns, lambda x: (tie for tie in ties if x in tie.free_symbols))):
        if asked := tuple(target for target in targets if target.has(*group)):
            others = set(unknowns) - set(group)
            factor = Likelihood(
                varying=tuple(power for power in likelihood.varying if sp.Tuple(*power).has(*group)),
                supports=tuple(part for part in supports if others.isdisjoint(part.free_symbols)),
                statistics=likelihood.statistics,
                edges=tuple(edge for edge in likelihood.edges if edge.has(*group)),
                classes=tuple(each for each in likelihood.classes if not each.symbols.isdisjoint(group)),
            )
            found.append(SeparateFactor(group, asked, factor))
    return found
