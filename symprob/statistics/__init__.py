"""Confidence intervals and tests of hypotheses, derived from the model and the data."""
