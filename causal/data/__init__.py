"""Tables: reading, checks, conditions, and the statistics that tests and scores work from."""
