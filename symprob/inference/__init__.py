"""Probabilities, moments and distributions."""
