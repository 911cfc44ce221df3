"""Other packages' methods, as plug-ins for configs/other_packages.yaml."""

import flopsearch
import lingam
from causallearn.search.ConstraintBased.PC import pc


def causal_learn_pc(data, alpha=0.01):
    return pc(data.frame.to_numpy(), alpha, show_progress=False).G.graph


def flop(data, penalty=2.0, restarts=20):
    return flopsearch.flop(data.frame.to_numpy(), penalty, restarts=restarts)


def direct_lingam(data, seed=None):
    return lingam.DirectLiNGAM(random_state=seed).fit(data.frame.to_numpy()).adjacency_matrix_
