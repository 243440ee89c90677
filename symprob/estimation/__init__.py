"""Estimates of parameters: likelihoods, their maxima, moments and information."""
