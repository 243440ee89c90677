"""Tests of answers about parameters."""
