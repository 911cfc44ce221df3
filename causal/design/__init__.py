"""Choosing experiments: what an intervention would reveal, and which to make."""
