"""Discrete models with an infinite support or a symbolic size, solved by summing series."""
