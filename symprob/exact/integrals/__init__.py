"""Definite integrals in one variable."""

from symprob.exact.integrals.definite import integral
from symprob.exact.integrals.methods import Integration

__all__ = ["Integration", "integral"]
