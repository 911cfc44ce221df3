name: overhead
description: Ten thousand runs of methods that take almost no time, to measure the runner itself.
replicates: 500
data:
  graph: {nodes: 5, degree: {sweep: [1, 2]}}
  rows: {sweep: [50, 100]}
methods:
  empty: {}
  random: {degree: {sweep: [0.5, 1, 2, 3]}}
