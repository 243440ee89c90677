"""The sum or integral of a law's formula over its support, whether or not that is 1."""

import sympy as sp

from symprob.derivation.steps import Derived
from symprob.exact.ranges import Ranges
from symprob.families.custom import ByFormula, Mass


def total_mass(law: ByFormula, ranges: Ranges) -> Derived[sp.Expr]:
    # Late, so that only a problem with such a law loads series or integrals.
    if isinstance(law, Mass):
        from symprob.inference.countable import averages

        return averages.total_mass(law, ranges)
    from symprob.inference.continuous import chances

    return chances.total_mass(law, ranges)
