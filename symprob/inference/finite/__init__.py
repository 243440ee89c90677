"""Questions about models in which every variable has finitely many values."""
