"""The greedy walk over equivalence classes."""
