"""The rules for Markov chains, random walks and other recursions."""
