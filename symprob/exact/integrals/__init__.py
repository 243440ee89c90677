"""Definite integrals in one variable."""

from symprob.exact.integrals.definite import Integration, integral

__all__ = ["Integration", "integral"]
