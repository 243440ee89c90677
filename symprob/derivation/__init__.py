"""Answers, their steps, and formulas as they are written."""
