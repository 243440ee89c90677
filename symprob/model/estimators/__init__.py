"""Estimates as random variables."""
