"""Sums over all DAGs, by dynamic programming over subsets."""
