"""Observed data: samples, their summaries, grouped counts, and the law of a row."""
