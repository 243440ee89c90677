"""Events that are known only through facts: a value where the facts fix it, and otherwise its exact bounds."""
