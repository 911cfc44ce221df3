description: How an intervention on each vertex splits the twelve DAGs of a class, and the smallest sets that identify them all.
paper:
  citation: He and Geng (2008), Active learning of causal networks with intervention experiments and optimal designs, JMLR 9
methods:
  one: {use: ../../experiments/papers/he_geng.py:intervene, target: {sweep: [1, 2, 3, 4, 5]}}
  three: {use: ../../experiments/papers/he_geng.py:in_turn, targets: {sweep: {"124": [1, 2, 4], "134": [1, 3, 4], "234": [2, 3, 4], "235": [2, 3, 5]}}}
  design: {use: ../../experiments/papers/he_geng.py:design}
metrics:
  [reported:entropy, reported:largest, reported:part_2, reported:part_3, reported:part_4, reported:part_5, reported:part_6,
   reported:members, reported:experiments, reported:designs]
figures: [{metric: entropy, by: target}]
claims:
  - {metric: entropy, method: one, where: {target: [1, 2, 3, 5]}, value: [0.9831, 1.7046, 1.7046, 0.4506], tolerance: 0.00005, source: &example "Example 1, Tables 3 to 6"}
  - metric: entropy
    method: one
    where: {target: 4}
    value: 1.348
    tolerance: 0.00005
    source: *example
    note: The paper's 1.3480 is a misprint. Its own part sizes 6, 2, 2, 1 and 1 have the entropy 1.3580.
  - {metric: entropy, method: one, where: {target: 4}, value: 1.358, tolerance: 0.00005, basis: recomputed}
  - {metric: [largest, part_2, part_3, part_4], method: one, where: {target: 1}, value: [8, 2, 1, 1], source: *example}
  - {metric: &six [largest, part_2, part_3, part_4, part_5, part_6], method: one, where: {target: 2}, value: [3, 3, 2, 2, 1, 1], source: *example}
  - {metric: *six, method: one, where: {target: 3}, value: [3, 3, 2, 2, 1, 1], source: *example}
  - {metric: [largest, part_2, part_3, part_4, part_5], method: one, where: {target: 4}, value: [6, 2, 2, 1, 1], source: *example}
  - {metric: [largest, part_2], method: one, where: {target: 5}, value: [10, 2], source: *example}
  - {metric: [members, experiments, designs], method: design, value: [12, 3, 4], source: *example}
  - {metric: largest, method: three, where: {targets: ["124", "134", "234", "235"]}, value: 1, source: *example}
