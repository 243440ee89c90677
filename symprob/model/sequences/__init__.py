"""Sequences as users combine them: listed, or known by the general term."""
