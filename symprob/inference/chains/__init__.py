"""Markov chains, recursions, waiting times and Poisson processes."""
