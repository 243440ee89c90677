"""Definite integrals in one variable."""

from symprob.exact.integrals.closed_forms import Integration
from symprob.exact.integrals.definite import integral

__all__ = ["Integration", "integral"]
