"""From a config to its runs, each with a seed and a key."""
