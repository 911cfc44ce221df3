# yaml-language-server: $schema=causal.schema.json
seed: 0
replicates: 10
data:                       # or {file: cells.csv, targets: knockout, truth: graph.txt}, or {dataset: sachs}
  graph: {model: erdos_renyi, nodes: 20, degree: {sweep: [2, 4]}}
  mechanism: {model: linear_gaussian}
  rows: {sweep: [100, 1000, 10000]}
methods:                    # the key is the label, and `use` defaults to it
  pc: {alpha: 0.01}
  learn: {}
  mine: {use: "my_method.py:learn", threshold: 0.2}
metrics: [shd, adjacency_f1, arrowhead_f1]
limits: {timeout: 60, memory: 4GB}
