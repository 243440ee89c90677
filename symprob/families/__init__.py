"""Every distribution, each declared once. A family joins `FAMILIES` by being defined in one of these modules."""

from symprob.families import bounded, custom, discrete, half_line, tables, vectors, whole_line
from symprob.families.distribution import FAMILIES, Distribution

__all__ = ["FAMILIES", "Distribution", "bounded", "custom", "discrete", "half_line", "tables", "vectors", "whole_line"]
