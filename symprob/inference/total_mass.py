"""The sum or integral of a law's formula over its support, whether or not that is 1."""

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.assumptions import Assumptions
from symprob.families.by_formula import ByFormula, Mass


def total_mass(law: ByFormula, ranges: Assumptions) -> Derived[sp.Expr]:
    # Late, so that only a problem with such a law loads series or integrals.
    if isinstance(law, Mass):
        from symprob.inference.countable import mass_sums

        return mass_sums.total_of_mass_function(law, ranges)
    from symprob.inference.continuous import event_probabilities

    return event_probabilities.total_of_density(law, ranges)
