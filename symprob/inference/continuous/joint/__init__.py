"""The joint law of a question's variables as weights on regions, and changes of its variables."""
