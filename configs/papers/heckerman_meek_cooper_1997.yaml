description: >-
  The two most probable structures for the college plans (CP) of 10,318 students, given their sex, socioeconomic status
  (SES), IQ and parental encouragement (PE). SEX and SES may have no parents, and CP no children.
paper:
  citation: Heckerman, Meek and Cooper (1997), A Bayesian approach to causal discovery
  departures:
    - The paper's results were not at hand, so no value here is shown as published. The protocol follows the PMTK3 toolkit's
      demonstration. The paper's models with a hidden variable are not run.
data:
  generator: {use: ../../experiments/papers/heckerman_meek_cooper.py:students}
methods:
  bdeu:
    use: ../../experiments/papers/heckerman_meek_cooper.py:weigh
    structure:
      sweep:
        first: [SEX --> PE, SES --> PE, SES --> IQ, PE --> IQ]
        second: [SEX --> PE, SES --> PE, SES --> IQ, IQ --> PE]
metrics: [reported:admissible, reported:rank, reported:log_likelihood, reported:posterior]
against: dag
figures: []
claims:
  - {metric: log_likelihood, where: &both {structure: [first, second]}, value: [-45653, -45699], tolerance: 0.5, basis: recalled}
  - {metric: log_likelihood, where: *both, value: [-45652.727, -45698.604], tolerance: 0.0005, basis: recomputed}
  - {metric: posterior, where: *both, value: [1, 1.19e-20], tolerance: 0.5%, basis: recomputed}
  - {metric: rank, where: *both, value: [1, 2], basis: recomputed}
  - {metric: admissible, where: {structure: first}, value: 768, basis: recomputed}
