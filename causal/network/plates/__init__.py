"""Models that are written once, with plates, and unrolled."""
