"""Sympy values as formulas, arranged as a book prints them."""
