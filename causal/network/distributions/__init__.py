"""How one variable follows from its parents."""
