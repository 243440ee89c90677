"""Carrying out each kind of statement."""
