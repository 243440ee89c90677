"""Tests of answers about processes."""
