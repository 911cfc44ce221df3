"""Bayesian networks: distributions, inference, fitting, plates and files."""
