"""Turning sympy values into formulas, with terms, factors and conditions arranged as a book prints them."""
