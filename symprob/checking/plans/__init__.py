"""A model taken apart into stages that can be listed or drawn from, one variable at a time."""
