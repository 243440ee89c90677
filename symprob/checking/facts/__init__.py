"""Tests of answers that rest on stated facts, where there is no one model to compare with."""
