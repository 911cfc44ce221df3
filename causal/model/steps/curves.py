"""Judging a pilot graph with curves against the one without."""

from collections.abc import Iterator

from causal.model.features import Term
from causal.model.pilot import Pilot, regress
from causal.model.steps.transformations import MARGIN, Contest

UNDENIABLE_SHARE = 0.1  # of a node's variance


def is_simpler(curved: Pilot, straight: Pilot) -> bool:
    """True curves bring edges of their own, and make others needless. Curves that only bend regressions which
    run against the arrows need more edges besides."""
    before, after = straight.skeleton, curved.skeleton
    with_terms = {frozenset((term.node, parent)) for term in curved.features.terms for parent in term.parents}
    return len(after - (with_terms - before)) <= len(before)


def is_likelier(curved: Pilot, straight: Pilot) -> bool:
    """With noise of any shape allowed for, which shows a regression that runs against its arrow."""
    rival = Pilot(curved.features, straight.arrows)
    return Contest(curved, []).total() + MARGIN >= Contest(rival, []).total()


def undeniable_terms(curved: Pilot, straight: Pilot) -> Iterator[Term]:
    """Those that bring a new parent and explain much, as a U does. No straight edge bends into one."""
    features = curved.features
    for node, (_, _, rows, residuals) in straight.regressions.items():
        adjacent = {*straight.parents[node], *straight.children[node]}
        for term in (term for term in curved.terms[node] if not adjacent.issuperset(term.parents)):
            left = regress(residuals, features.filled[features.of_term(term)][:, rows])[1]
            if residuals.var() - left.var() > UNDENIABLE_SHARE:
                yield term
