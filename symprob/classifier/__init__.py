"""Naive Bayes in exact arithmetic. Only the modules that handle whole tables import numpy."""

from symprob.classifier.naive_bayes import NaiveBayes

__all__ = ["NaiveBayes"]
