"""Marking a typed attempt at an answer."""
