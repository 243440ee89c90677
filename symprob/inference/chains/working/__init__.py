"""The steps that explain a chain's answer."""
