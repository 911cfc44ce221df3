"""Searches by conditional independence tests: PC and FCI."""
