name: active_learning
description: >-
  Chosen against random interventions, one variable at a time, until no edge is left undirected. The random
  strategy draws among the variables that still have an undirected edge, so it wastes no experiment. The
  oracle knows the true class after each experiment; the others learn it from 2,000 observed rows and 2,000
  more per experiment.
replicates: 50
data:
  graph: {model: {sweep: [scale_free, erdos_renyi]}, nodes: 20, degree: 2}
  mechanism: {model: linear_gaussian, weights: [0.5, 1]}
  rows: 2000
methods:
  oracle: {use: active_learning, learner: oracle, strategy: {sweep: [entropy, worst_case, random]}}
  samples:
    use: active_learning
    learner: {name: xges, score: {name: bic, penalty: 2}}
    strategy: {sweep: [entropy, worst_case, random]}
metrics: [reported:experiments, reported:experiments_to_truth, reported:recovered, shd]
against: dag
