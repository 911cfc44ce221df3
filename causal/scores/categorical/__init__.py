"""Scores that rest on counts."""
