"""A density whose constant is left as the family's formula has it, such as 600⁷/Γ(7), where that is a long number."""

import sympy as sp

from symprob.exact.unexpanded import KeptFormula, LongPower, Unexpanded, fraction_height, is_too_long, substitute_up_to
from symprob.families.distribution import Distribution, Family
from symprob.inference.tails import POINT, general_density, letter_values
from symprob.thresholds.rules import LONG_DENSITY_CONSTANT


def density_with_constant_kept(law: Distribution, x: sp.Basic) -> sp.Expr:
    """The density or mass; that of a named continuous law with numbers for parameters keeps a long constant."""
    if not isinstance(law, Family) or law.discrete or not all(number.is_Rational for number in law.parameters):
        return law.density(x)
    general, numbers = general_density(law).as_independent(POINT, as_Add=False)[0], letter_values(law, POINT)
    if is_too_long(general, numbers) or fraction_height(general.xreplace(numbers)) < LONG_DENSITY_CONSTANT:
        return law.density(x)
    formula = substitute_up_to(general, numbers, digits=0)
    # Books divide by a power of the scale.
    formula = formula.replace(LongPower, lambda b, n: 1 / LongPower(1 / b, n) if sp.numer(b) == 1 else LongPower(b, n))
    constant = KeptFormula(formula)
    return constant * (law.density(x) / constant.definition()) if formula.has(Unexpanded) else law.density(x)
