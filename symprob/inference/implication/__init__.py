"""Whether facts imply a claim: a proof if they do, and a counterexample if they do not."""
