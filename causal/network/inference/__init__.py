"""Probabilities given evidence, exact and by sampling."""
