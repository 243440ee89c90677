"""Every distribution, each declared once. A family joins `FAMILIES` by being defined in one of these modules."""

from typing import TYPE_CHECKING

from symprob.families.bounded import *
from symprob.families.by_formula import *
from symprob.families.discrete import *
from symprob.families.distribution import FAMILIES as FAMILIES
from symprob.families.half_line import *
from symprob.families.listed_laws import *
from symprob.families.pareto_laws import *
from symprob.families.vectors import *
from symprob.families.whole_line import *
from symprob.families.without_formula import *

# A type checker cannot read a computed list, and would take it for an empty one.
if not TYPE_CHECKING:
    __all__ = list(FAMILIES)
