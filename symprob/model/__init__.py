"""Random variables, events and evidence."""
