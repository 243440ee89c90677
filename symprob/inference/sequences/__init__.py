"""Sequences of any length: their sums and order statistics are replaced by moments or by ordinary variables."""
