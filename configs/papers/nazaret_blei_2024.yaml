description: >-
  The median distance to the true class on d variables with rho edges each. ges_r adds reversals to GES, and xges_0 is
  XGES without its forced deletions.
paper:
  citation: Nazaret and Blei (2024), Extremely greedy equivalence search, UAI
  replicates: 30
  departures:
    - Figure 2 does not state its rows or its penalty. We take 10,000 rows and twice the BIC, as in its companions in the appendix.
    - FGES is not run.
replicates: 30
data:
  sweep:
    d=25: {generator: {use: &simulate ../../experiments/papers/nazaret_blei.py:simulate, d: 25, rho: {sweep: [2, 3]}, rows: 10000}}
    d=50: {generator: {use: *simulate, d: 50, rho: {sweep: [2, 3, 4]}, rows: 10000}}
methods:
  ges: {score: &score {name: bic, penalty: 2}, phases: [forward, backward]}
  ges_r: {use: ges, score: *score}
  xges_0: {use: xges, score: *score, extended: false}
  xges: {score: *score}
metrics: [shd]
figures: [{metric: shd, by: rho, statistic: median}]
claims:
  - &plot
    metric: shd
    statistic: median
    method: ges
    where: &settings {data: [d=25, d=25, d=50, d=50, d=50], rho: [2, 3, 2, 3, 4]}
    value: [22.5, 60, 26.5, 83.5, 141.5]
    tolerance: 30%
    standard_errors: 2
    source: read from Figure 2
  - {<<: *plot, method: ges_r, value: [17.5, 56.5, 17.5, 66, 118.5]}
  - {<<: *plot, method: xges_0, value: [11, 36.5, 9, 31.5, 75]}
  - {<<: *plot, method: xges, value: [1, 5.5, 1, 6, 11.5]}
  - {metric: shd, statistic: median, where: *settings, order: [xges, xges_0, ges_r, ges], source: Figure 2}
