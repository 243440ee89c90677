"""Regions cut out by inequalities: their cells, integrals over them, and functions given on them in pieces."""
