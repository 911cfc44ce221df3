"""The processes that do the runs, and the store that keeps them."""
