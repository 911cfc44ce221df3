"""Posteriors over DAGs: exact and sampled, with their summaries and diagnostics."""

# The samplers that configs can name. Each is a public function of `causal`.
SAMPLERS = ("sample_posterior", "exact_posterior")
