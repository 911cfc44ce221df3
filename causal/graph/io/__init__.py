"""Graphs and knowledge as files, matrices and pictures."""
