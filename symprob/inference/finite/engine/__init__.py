"""The exact joint weights of quantities in a finite model, which `tally` gives.

The model becomes a `circuit` of nodes. `pools` and `parts` rewrite it to use its structure: counts in place of
orderings, generating functions for independent terms. `sweep` then goes through what is left in the order that
`schedule` picks, on a `table` of cases that keeps only what later nodes still need.
"""
