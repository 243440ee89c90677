"""Tests of the answers to basic questions, by comparison with an oracle."""
