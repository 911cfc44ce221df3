description: How many labelled DAGs there are, and how many Markov equivalence classes they fall into.
paper:
  citation: Gillispie and Perlman (2001), Enumerating Markov equivalence classes of acyclic digraph models, UAI
  departures:
    - Classes are counted up to 6 nodes, and not 10. Up to 5, every DAG is listed and mapped to its class. At 6, the
      DAGs of one order are weighted by their relabellings and the size of their class.
    - Larger numbers of DAGs are the normaliser of an exact posterior, so they are floating-point numbers.
methods:
  listed: {use: &count ../../experiments/papers/gillispie_perlman.py:count, nodes: {sweep: [2, 3, 4, 5]}}
  weighted: {use: *count, nodes: {sweep: [6]}}
  summed: {use: ../../experiments/papers/gillispie_perlman.py:normaliser, nodes: {sweep: [7, 8, 10]}}
  four_nodes: {use: *count, nodes: 4, edges: {sweep: [0, 1, 2, 3, 4, 5, 6]}}
  five_nodes: {use: *count, nodes: 5, edges: {sweep: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}}
  six_nodes: {use: *count, nodes: 6, edges: {sweep: &to_15 [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]}}
metrics: [reported:dags, reported:classes, reported:singletons]
figures: [{metric: classes, by: edges, methods: [four_nodes, five_nodes, six_nodes], log: true}]
claims:
  - {metric: dags, method: listed, where: {nodes: [2, 3, 4, 5]}, value: [3, 25, 543, 29281], source: &dags as listed in OEIS A003024}
  - {metric: dags, method: weighted, value: 3781503, source: *dags}
  - metric: dags
    method: summed
    where: {nodes: [7, 8, 10]}
    value: [1138779265, 783702329343, 4175098976430598143]
    tolerance: 0.0000001%
    source: *dags
  - {metric: classes, method: listed, where: {nodes: [2, 3, 4, 5]}, value: [2, 11, 185, 8782], source: &classes as listed in OEIS A007984}
  - {metric: classes, method: weighted, value: 1067825, source: *classes}
  - {metric: singletons, method: listed, where: {nodes: [2, 3, 4, 5]}, value: [1, 4, 59, 2616], basis: recomputed}
  - {metric: singletons, method: weighted, value: 306117, basis: recalled}
  - metric: classes
    method: four_nodes
    where: {edges: [0, 1, 2, 3, 4, 5, 6]}
    value: [1, 6, 27, 60, 66, 24, 1]
    source: &by_edges as extended in OEIS A368569
  - metric: classes
    method: five_nodes
    where: {edges: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
    value: [1, 10, 75, 350, 1120, 2130, 2595, 1730, 690, 80, 1]
    source: *by_edges
  - metric: classes
    method: six_nodes
    where: {edges: *to_15}
    value: [1, 15, 165, 1235, 6930, 27882, 79825, 162315, 236490, 245150, 180936, 91560, 29890, 5190, 240, 1]
    source: *by_edges
