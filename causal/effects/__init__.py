"""Interventions: what they would do, what they would reveal, and which to make."""
