"""Tests of likelihoods, Fisher information, and estimates by maximum likelihood, posterior mode and moments."""
