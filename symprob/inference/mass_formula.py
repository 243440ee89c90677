"""The step that states a count's mass function."""

import sympy as sp

from symprob.derivation.formula import Dots, Formula, listed, relation, show
from symprob.derivation.steps import Line, Role, Step, step
from symprob.families.discrete import BetaBinomial
from symprob.families.distribution import Distribution, Family


def values_of_count(law: Distribution, k: sp.Symbol) -> Formula | None:
    """k = 0, 1, …, n, if the law's values are the integers from a known one on."""
    low, high = law.bounds() if isinstance(law, Family) and law.dimension == 1 else (sp.nan, sp.nan)
    if not (low.is_Integer or (low.is_Symbol and high is sp.oo)):
        return None
    values: list[Formula] = [show(low), show(low + 1), show(low + 2) if high is sp.oo else Dots()]
    values.append(Dots() if high is sp.oo else show(high))
    if (high - low).is_Integer and high - low < len(values):
        values = list(map(show, range(low, high + 1)))
    return relation(k, "=", listed(values))


def mass_formula_step(variable: Formula, law: Distribution, k: sp.Symbol, line: Line) -> Step:
    """The line P(X = k) = ..., with the values of k where they can be listed."""
    if (values := values_of_count(law, k)) is None:
        return step("finite.family_formula", line, variable=variable)
    rule = "finite.beta_mass_formula" if isinstance(law, BetaBinomial) else "finite.mass_formula"
    return step(rule, line, variable=variable, values=values, role=Role.MASS_FORMULA)
