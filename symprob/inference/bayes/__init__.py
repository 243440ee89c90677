"""Questions given data: Bayes' rule replaces the prior by the posterior, and the question is put again."""
