"""Local scores and structure priors."""
