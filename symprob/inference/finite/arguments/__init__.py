"""The teacher's argument for a value that has been found. Each number in it is computed from the model."""
