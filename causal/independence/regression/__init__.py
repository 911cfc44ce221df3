"""Tests by regression, for continuous and mixed columns."""
