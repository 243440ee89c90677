"""The page of `symprob serve`. Like the command, its process never imports sympy; workers do the mathematics."""
