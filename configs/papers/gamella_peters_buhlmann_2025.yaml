description: >-
  GES on 20 variables of a physical light tunnel, whose true graph is known. The measurements (CC BY 4.0) are downloaded
  on first use. Precision and recall are those of the best and the worst DAG in the learned class.
paper:
  citation: Gamella, Peters and Bühlmann (2025), Causal chambers as a real-world physical testbed for AI methodology
data:
  dataset: light_tunnel
  select:
    conditions: [reference]
    columns: [red, green, blue, current, ir_1, ir_2, ir_3, vis_1, vis_2, vis_3, pol_1, pol_2, angle_1, angle_2,
              l_11, l_12, l_21, l_22, l_31, l_32]
methods:
  ges: {score: bic, phases: [forward, backward, turning]}
metrics:
  - edges
  - ../../experiments/papers/gamella_peters_buhlmann.py:lines
  - ../../experiments/papers/gamella_peters_buhlmann.py:members
  - {name: best_precision, use: &rates ../../experiments/papers/gamella_peters_buhlmann.py:over_members, rate: precision, best: true}
  - {name: worst_precision, use: *rates, rate: precision, best: false}
  - {name: best_recall, use: *rates, rate: recall, best: true}
  - {name: worst_recall, use: *rates, rate: recall, best: false}
against: dag
figures: []
claims:
  - {metric: [edges, lines, members], value: [40, 4, 12], source: &figure "Figure 5, and the authors' notebook for it"}
  - metric: [best_precision, worst_precision, best_recall, worst_recall]
    value: [0.6, 0.55, 0.62, 0.56]
    tolerance: 0.0051   # their rounding
    source: *figure
