"""Regions cut out by inequalities: their cells, multiple integrals over them, and piecewise functions."""
