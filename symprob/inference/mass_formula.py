"""The step that states a count's mass function."""

import sympy as sp

from symprob.derivation.formula import Dots, Formula, listed, relation, show
from symprob.derivation.steps import Line, Step, step
from symprob.families.distribution import Distribution, Family
from symprob.model.variables import Variable


def mass_formula_step(variable: Variable, law: Distribution, k: sp.Symbol, line: Line) -> Step:
    """The line P(X = k) = ..., with the values of k if they are the integers from a known one on."""
    low, high = law.bounds() if isinstance(law, Family) and law.dimension == 1 else (sp.nan, sp.nan)
    if not low.is_Integer:
        return step("finite.family_formula", line, variable=variable)
    values: list[Formula] = [show(low), show(low + 1), show(low + 2) if high is sp.oo else Dots()]
    values.append(Dots() if high is sp.oo else show(high))
    if (high - low).is_Integer and high - low < len(values):
        values = list(map(show, range(low, high + 1)))
    return step("finite.mass_formula", line, variable=variable, values=relation(k, "=", listed(values)))
