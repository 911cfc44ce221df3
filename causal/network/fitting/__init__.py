"""Learning a network's parameters from a table."""
