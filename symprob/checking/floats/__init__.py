"""Expressions, integrals and sums in floating point, at many points at once."""
