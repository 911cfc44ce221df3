"""Bayesian networks: conditional distributions, forward sampling and files."""
