"""The Markov chains over DAGs, and their moves."""
