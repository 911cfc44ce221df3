description: The K2 score and the posterior on ten cases of three variables, and the K2 search on samples of ALARM.
paper:
  citation: Cooper and Herskovits (1992), A Bayesian method for the induction of probabilistic networks from data, Machine Learning 9
  departures:
    - The paper's one sample of ALARM and its order of the variables are not at hand. We draw new samples and take a
      topological order, so its two errors are a target only in order of magnitude.
replicates: 20
data:
  sweep:
    ten_cases: {generator: {use: ../../experiments/papers/cooper_herskovits.py:ten_cases}}
    alarm: {network: alarm, rows: {sweep: [3000, 10000]}}
methods:
  exact:
    use: ../../experiments/papers/cooper_herskovits.py:weigh
    structure:
      sweep:
        chain: [x1 --> x2, x2 --> x3]
        fork: [x1 --> x2, x1 --> x3]
        reversed: [x3 --> x2, x2 --> x1]
    only_on: {data: ten_cases}
    most_replicates: 1
  k2: {use: ../../experiments/papers/cooper_herskovits.py:ordered_k2, only_on: {data: alarm}}
metrics: [reported:likelihood, reported:posterior, reported:evidence, missing, extra]
against: dag
figures: [{metric: posterior, by: structure}]
claims:   # the tolerances of the exact values are their rounding
  - {metric: likelihood, method: exact, where: &structures {structure: [chain, fork, reversed]}, value: [2.23e-9, 2.23e-10, 2.29e-9], tolerance: 0.23%, source: section 2}
  - {metric: posterior, method: exact, where: *structures, value: [0.109, 0.011, 0.112], tolerance: 0.0005, source: section 2}
  - {metric: evidence, method: exact, where: {structure: chain}, value: 8.21e-10, tolerance: 0.005e-10, source: section 2}
  - {metric: missing, method: k2, where: {rows: [3000, 10000]}, value: 1, tolerance: 3, source: section 5}
  - {metric: extra, method: k2, where: {rows: [3000, 10000]}, value: 1, tolerance: 3, source: section 5}
