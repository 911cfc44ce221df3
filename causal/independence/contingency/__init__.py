"""Tests on contingency tables, for categorical columns."""
