"""A model as a plan: a stage for each variable, in an order in which values can be listed or drawn."""
