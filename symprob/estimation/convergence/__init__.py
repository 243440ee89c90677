"""Limits as a symbol grows: of formulas, in probability and in distribution."""
