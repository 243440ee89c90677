"""Exact numbers: reading them, their ranges, and certified signs, roots and digits."""
