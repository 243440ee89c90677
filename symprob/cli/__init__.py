"""The `symprob` command."""
