description: >-
  Hill climbing under six scores, on samples of 0.1 to 5 times a network's number of parameters. The marginal uniform
  prior, mu, halves a graph's weight with each arc.
paper:
  citation: Scutari (2016), An empirical-Bayes score for discrete Bayesian networks, PGM
  replicates: 20
  departures:
    - Three of the paper's networks are run, at eight of its sample sizes.
    - Our hill climbing breaks ties between equivalent arcs by the data. bnlearn's breaks them by the order of the
      columns, which the paper does not give.
replicates: 20
data:
  sweep:
    alarm: {network: alarm, rows: {sweep: [51, 255, 509, 2545]}}
    child: {network: child, rows: {sweep: [230, 1150]}}
    insurance: {network: insurance, rows: {sweep: [984, 4920]}}
methods:
  bic: &plain {use: hill_climb, tabu: 0, score: bic}
  bdeu_1: {<<: *plain, score: bdeu}
  bdeu_10: {<<: *plain, score: {name: bdeu, ess: 10}}
  bds: {<<: *plain, score: bds}
  mu_bdeu: {<<: *plain, score: bdeu, prior: &mu {name: edge_penalty, penalty: 0.693147}}
  mu_bds: {<<: *plain, score: bds, prior: *mu}
metrics: [shd]
figures: [{metric: shd, by: rows}]
claims:
  - &table
    metric: shd
    method: bic
    where:
      data: [alarm, alarm, alarm, alarm, child, child, insurance, insurance]
      rows: [51, 255, 509, 2545, 230, 1150, 984, 4920]
    value: [55.5, 40.8, 33.7, 22.6, 18.5, 14.4, 49.8, 47.1]
    tolerance: 25%
    source: Tables 1 and 2
    note: >-
      Where our SHD is higher, the order of the columns explains most of it. A plain hill climber that breaks ties by that
      order gave 17.6, 16.1 and 22.4 with the order of the network's file, which tends to put causes first, and 22.1, 16.4
      and 34.4 with random orders (BDeu on 230 and 1,150 rows of CHILD, BIC on 2,545 of ALARM; 8 samples each).
  - {<<: *table, method: bdeu_1, value: [78.0, 35.5, 31.9, 24.4, 18.1, 14.7, 42.3, 39.5]}
  - {<<: *table, method: bdeu_10, value: [112.7, 72.0, 62.6, 41.6, 19.9, 12.3, 53.6, 48.8]}
  - {<<: *table, method: bds, value: [64.2, 34.9, 29.1, 20.9, 18.1, 14.7, 43.7, 39.1]}
  - {<<: *table, method: mu_bdeu, value: [53.0, 31.3, 27.1, 20.4, 17.7, 12.8, 42.3, 39.5]}
  - {<<: *table, method: mu_bds, value: [53.0, 31.3, 27.1, 20.4, 17.7, 12.8, 42.2, 39.1]}
