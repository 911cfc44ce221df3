"""How good a learned graph is."""
