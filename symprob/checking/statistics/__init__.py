"""Tests of intervals, p-values, decisions and power, which redo each procedure in floating point."""
