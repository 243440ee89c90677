"""The ways to find a mean under a model, from exact listing to simulation."""
