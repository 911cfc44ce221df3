"""Graphs, separation, equivalence, background knowledge and graph files."""
