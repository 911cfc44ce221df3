"""Equivalence classes in kernels: Meek's rules, essential graphs and their members."""
