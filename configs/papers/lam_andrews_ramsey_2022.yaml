description: Precision and recall against the true class on 60 variables and 1,000 rows, as graphs grow dense.
paper:
  citation: Lam, Andrews and Ramsey (2022), Greedy relaxations of the sparsest permutation algorithm, UAI
  replicates: 20
  departures:
    - GRaSP's values are claimed of order_search, another search over orders, which moves by reinsertion and not by tucks.
    - FGES's values are claimed of ges with its forward and backward phases, another algorithm of the same family.
    - pc settles conflicting colliders by the strength of the evidence. The paper ran Tetrad's PC.
replicates: 20
data:
  graph: {nodes: 60, degree: {sweep: &degrees [2, 4, 6, 8, 10]}}
  mechanism: {weights: [0, 1], variances: [1, 1]}
  rows: 1000
methods:
  order_search: {score: &score {name: bic, penalty: 2}}
  ges: {score: *score, phases: [forward, backward]}
  pc: {alpha: 0.001, colliders: separating_set}
metrics: [adjacency_precision, adjacency_recall, arrowhead_precision, arrowhead_recall]
figures:
  - {metric: adjacency_precision, by: degree}
  - {metric: adjacency_recall, by: degree}
  - {metric: arrowhead_precision, by: degree}
  - {metric: arrowhead_recall, by: degree}
claims:
  - &grasp
    metric: adjacency_precision
    method: order_search
    where: {degree: *degrees}
    value: [0.99, 0.99, 0.98, 0.96, 0.97]
    tolerance: 0.04
    source: the authors' data behind Figure 3
    note: Where order_search is outside the tolerance, it does better than GRaSP. At degree 2 our ges is higher by as much, which points to the sample of graphs.
  - {<<: *grasp, metric: adjacency_recall, value: [0.88, 0.89, 0.89, 0.89, 0.88]}
  - {<<: *grasp, metric: arrowhead_precision, value: [0.93, 0.98, 0.95, 0.93, 0.96]}
  - {<<: *grasp, metric: arrowhead_recall, value: [0.8, 0.85, 0.86, 0.86, 0.87]}
  - &fges {<<: *grasp, method: ges, standard_errors: 2, note: "", value: [0.98, 0.9, 0.75, 0.61, 0.5]}
  - {<<: *fges, metric: adjacency_recall, value: [0.89, 0.88, 0.85, 0.83, 0.78]}
  - {<<: *fges, metric: arrowhead_precision, value: [0.9, 0.83, 0.63, 0.48, 0.36]}
  - {<<: *fges, metric: arrowhead_recall, value: [0.8, 0.81, 0.72, 0.66, 0.56]}
  - &pc {<<: *fges, method: pc, value: [1, 0.99, 0.97, 0.93, 0.87]}
  - {<<: *pc, metric: adjacency_recall, value: [0.82, 0.73, 0.58, 0.44, 0.34]}
  - &arrowheads
    <<: *pc
    metric: arrowhead_precision
    value: [0.74, 0.72, 0.62, 0.54, 0.5]
    note: >-
      Our PC directs more edges rightly, and the skeletons agree, so the gap lies in how colliders are chosen. On six such
      tables of degree 4, causal-learn's PC had an arrowhead precision of 0.65 or 0.72, by its rule for conflicts, and ours 0.84.
  - {<<: *arrowheads, metric: arrowhead_recall, value: [0.59, 0.51, 0.37, 0.25, 0.19]}
  - {metric: arrowhead_recall, where: {degree: [6, 8, 10]}, order: [pc, ges, order_search], source: Figure 3}
