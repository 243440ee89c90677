"""Questions about models with a continuous variable: restate them in fewer variables, then integrate cell by cell."""
