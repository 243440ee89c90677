"""The real roots of equations: all of them, certified, and in closed form where there is one."""

from symprob.exact.roots.charts import is_long, monotone_root, real_roots, sign_chart
from symprob.exact.roots.sign_charts import Chart
from symprob.exact.roots.stated import PolynomialRoot, Root, as_set

__all__ = ["Chart", "PolynomialRoot", "Root", "as_set", "is_long", "monotone_root", "real_roots", "sign_chart"]
