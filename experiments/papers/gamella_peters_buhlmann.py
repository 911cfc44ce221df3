"""The paper judges a class by the precision and recall of each of its DAGs."""

import causal


def members(estimate: causal.PDAG) -> int:
    return estimate.count_dags()


def lines(estimate: causal.PDAG) -> int:
    return sum(edge.mark == "---" for edge in estimate.edges)


def over_members(estimate: causal.PDAG, truth: causal.DAG, rate: str, best: bool) -> float:
    rates = [causal.compare(dag, truth, against="dag")[f"arrowhead_{rate}"] for dag in estimate.dags()]
    return max(rates) if best else min(rates)
