"""Jointly normal variables, and the χ², t and F variables that are made from them."""
