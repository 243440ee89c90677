"""The solution of the first-step equations: by powers, by absorption, or by a known closed form."""
