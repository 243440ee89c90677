"""The real roots of equations: all of them, certified, and in closed form where there is one."""

from symprob.exact.roots.implicit_root import ImplicitRoot, PolynomialRoot, as_solution_set
from symprob.exact.roots.sign_charts import SignChart
from symprob.exact.roots.zeros import has_many_powers, monotone_root, real_roots, sign_chart

__all__ = [
    "ImplicitRoot",
    "PolynomialRoot",
    "SignChart",
    "as_solution_set",
    "has_many_powers",
    "monotone_root",
    "real_roots",
    "sign_chart",
]
