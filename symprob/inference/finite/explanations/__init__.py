"""The textbook explanation of a value that the engine has found.

An explanation works forward: it computes its own result from its premises, which are smaller questions and formulas.
Its last step compares that result with the engine's, and raises `Disagreement` if they differ.
"""
