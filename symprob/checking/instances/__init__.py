"""A general claim as concrete ones, with numbers for its symbols and ordinary variables for its sequences."""
