"""A fact such as E(cT) = θ holds for every value of the parameters, so their coefficients can be compared."""

from collections.abc import Collection, Sequence

import sympy as sp

from symprob.exact.logic import all_of, compare, conjuncts
from symprob.model.facts import Unknown
from symprob.model.variables import Variable


def for_every_parameter(
    condition: sp.Basic, variables: Sequence[Variable], known: Collection[sp.Symbol]
) -> sp.Basic | None:
    """The equations between coefficients that make a condition an identity in the variables' parameters.

    None unless it is polynomial in them, and its unknown constants are in no law.
    """
    in_laws = set().union(*(variable.law.free_symbols for variable in variables))
    parameters = [*sp.ordered(s for s in in_laws - set(known) if not (isinstance(s, Variable) or s.is_integer))]
    if any(isinstance(symbol, Unknown) for symbol in in_laws) or not condition.has(*parameters):
        return None
    equations = []
    for part in conjuncts(condition):
        if not (isinstance(part, sp.Eq) and part.has(Unknown) and part.has(*parameters)):
            equations.append(part)
            continue
        gap = part.lhs - part.rhs
        gap = gap if gap.is_polynomial(*parameters) else sp.numer(sp.together(gap))
        if gap.has(sp.Piecewise) or not gap.is_polynomial(*parameters):
            return None
        for coefficient in sp.Poly(gap, *parameters).coeffs():
            constant, varying = sp.expand(coefficient).as_independent(*part.atoms(Unknown), as_Add=True)
            sign = -1 if varying.could_extract_minus_sign() else 1
            equations.append(compare(sp.factor(sign * varying), "==", sp.factor(-sign * constant)))
    return all_of(equations) if parameters and condition.has(Unknown) else None
