"""The rules for Poisson processes."""
