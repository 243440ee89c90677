"""Typesetting formulas as boxes: every bracket, sign and line break is decided here, once for all output formats."""
