description: The marginal likelihood of a mixture of observations and experiments on two binary variables.
paper:
  citation: Cooper and Yoo (1999), Causal discovery from a mixture of experimental and observational data, UAI
data:
  generator: {use: ../../experiments/papers/cooper_yoo.py:cases}
  targets: set
  intervention: perfect
methods:
  bdeu: {use: ../../experiments/papers/cooper_yoo.py:likelihood, structure: {sweep: [A --> B, B --> A]}}
metrics: [reported:likelihood]
figures: [{metric: likelihood, by: structure}]
claims:
  - {metric: likelihood, where: {structure: A --> B}, value: 5.97e-7, tolerance: 0.5%, source: "page 120, as quoted in the Bayes Net Toolbox"}
  - {metric: likelihood, where: {structure: A --> B}, value: 5.960464e-7, tolerance: 1e-13, basis: recomputed}
