"""Variable elimination in exact arithmetic: the joint weights of quantities in a finite model.

The model becomes a circuit, whose nodes are random sources and functions of other nodes. That is rewritten to use its
structure: counts in place of orderings, generating functions for independent terms. What is left is swept, one node
after another, on a table of cases that keeps only what later nodes still need.
"""
