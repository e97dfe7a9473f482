"""The score of a candidate. Under each objective a success is above 0 and a miss below, so a sampler can climb."""

from dataclasses import replace

from kcsearch.case import Case
from kcsearch.measures.alpha_gamma import alpha_gamma
from kcsearch.proof.separation import separation
from kcsearch.space.layout import Candidate, Effort
from kcsearch.space.traps import THOROUGH, hardness

LEAST_MARGIN = 1e-5  # a thinner one is a tie that rounding tipped


def violates(candidate: Candidate) -> bool:
    return candidate.margin > LEAST_MARGIN


def score(objective: str, tally: Effort, candidate: Candidate) -> float:
    weights, labels, n = candidate.weights, candidate.labels, int(candidate.weights.sum())
    if objective == "hardness":
        return hardness(
            candidate.before, weights, int(labels.max()) + 1, max(64, min(THOROUGH, 50_000 // len(labels))), tally
        )
    if not violates(candidate):
        # Γ's lead after, against its lead before: any data near a tie has a small one, and the identity scores −1/2.
        lead = max(-candidate.drop, 0.0)
        return -lead / (lead + candidate.gap) if candidate.gap > LEAST_MARGIN else -1.0
    if objective == "moved":
        return (candidate.moved + candidate.margin) / n
    if objective == "strength":
        return candidate.margin
    points, labels = candidate.before.repeat(weights, axis=0), labels.repeat(weights)
    if objective == "gamma":
        return min(alpha_gamma(points, labels)[1], 1e9)
    share = separation(points, labels).share_10
    return 1 + (min(share, 1e9) if share > 0 else share / (1 - share))  # a share is negative where balls overlap


def proven_score(objective: str, candidate: Candidate, violation: Case) -> float:
    """The score with what the proof found, or the sampler would learn to seek optima that the restarts miss.

    Snapping costs every case a little strength, which is not held against it.
    """
    drop = min(candidate.drop, 2 * violation.strength)
    return score(objective, Effort(), replace(candidate, moved=violation.moved, drop=drop))
