"""The states of a question about a path, and the moves between them."""
