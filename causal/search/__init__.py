"""Searches for a graph: by independence tests, and by scores."""

# The searches that commands and configs can name. Each is a public function of `causal`.
METHODS = (
    "learn",
    "pc",
    "fci",
    "ges",
    "xges",
    "order_search",
    "hill_climb",
    "k2",
    "chow_liu",
    "exact_search",
)
