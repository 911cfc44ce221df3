"""Scores that rest on Gaussian regressions."""
