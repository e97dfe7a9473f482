"""The free transform: every site moves by itself, against rivals that the restarts keep supplying."""

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import canonical, means, moved
from kcsearch.space.layout import Layout, Tally
from kcsearch.space.optimizer import LENGTHS_BEFORE, SQUARES_AFTER, SQUARES_BEFORE, Problem, maximize
from kcsearch.space.placement import headings, push, tighten
from kcsearch.space.rivals import best_rival, cost, optima

MOST_CUTS = 10  # rounds of adding the rivals that the last solution overlooked
HOPELESS = 2e-3  # the identity on a tie has margin 0 and attracts every start that fails
SAFE_MARGIN = 4e-3  # what is left of the margin when separation is the aim; it must survive snapping
LEAD = 0.25  # the planted rival beats the others after by this share of the margin
PINNED_PAIRS = 12_000_000  # pairs × evaluations for a pinned `before`
LEAST_STEPS = 12  # a budget that allows fewer in a round cannot improve on the start


class Demands:
    """The problem for the optimizer, as it grows."""

    def __init__(self, weights: Labels, labels: Labels, rival: Labels) -> None:
        self.weights, self.labels, self.k = weights, labels, int(labels.max()) + 1
        self.i, self.j = np.tril_indices(len(labels), -1)
        gamma, planted = self.costs(self.tables(np.array([labels, rival])))
        self.measures = [gamma[None], gamma[None], planted[None]]
        self.kinds = [SQUARES_BEFORE, SQUARES_AFTER, SQUARES_AFTER]
        self.operands, self.terms = [(2, 1)], [(-1.0, 1.0, 1.0)]

    def tables(self, partitions: Labels) -> Floats:
        """(r, m, k): how many points of each site lie in each cluster."""
        return np.eye(self.k)[partitions] * self.weights[:, None]

    def costs(self, tables: Floats) -> Floats:
        shares = tables / tables.sum(axis=1, keepdims=True).clip(1)
        return (shares @ tables.transpose(0, 2, 1))[:, self.i, self.j] / self.weights.sum()

    def lose(self, tables: Floats, kind: int, share: float = 1.0) -> None:
        """These partitions must cost more than Γ before, or than the planted rival after."""
        self.operands += [(len(self.kinds) + r, 0 if kind == SQUARES_BEFORE else 2) for r in range(len(tables))]
        self.terms += [(1.0, 1.0, share)] * len(tables)
        self.kinds += [kind] * len(tables)
        self.measures.append(self.costs(tables))

    def single_moves(self) -> Floats:
        """Γ with one point of a site, or the whole site, in another cluster."""
        own = self.tables(self.labels)
        mass, moves = own.sum(axis=0), []
        for site, (c, weight) in enumerate(zip(self.labels, self.weights, strict=True)):
            moves += [(site, c, to, w) for w in {1, weight} if w < mass[c] for to in range(self.k) if to != c]
        sites, old, new, counts = np.array(moves).T
        tables = np.repeat(own[None], len(moves), axis=0)
        tables[np.arange(len(moves)), sites, old] -= counts
        tables[np.arange(len(moves)), sites, new] += counts
        return tables

    def problem(self, before: Floats, reach: Floats, separate: bool) -> Problem:
        measures, kinds, operands, terms = [*self.measures], [*self.kinds], [*self.operands], np.array(self.terms)
        if separate:  # the margins need only be safe, and t becomes log-like in γ: the least ratio of mean distances
            terms[:, 1] += terms[:, 0] * terms[:, 2] * SAFE_MARGIN
            terms[:, 2] = 0
            m, shares = len(before), self.tables(self.labels) / self.tables(self.labels).sum(axis=0)
            sites = np.arange(m)[:, None, None]
            measures.append(
                ((self.i == sites) * shares[self.j].T + (self.j == sites) * shares[self.i].T).reshape(m * self.k, -1)
            )
            rows = len(kinds) + np.arange(m * self.k).reshape(m, self.k)
            apart = [
                (row[c], other) for row, c in zip(rows, self.labels, strict=True) for other in row if other != row[c]
            ]
            kinds, operands = kinds + [LENGTHS_BEFORE] * rows.size, operands + apart
            terms = np.vstack([terms, np.tile([-1.0, 1.0, 1.0], (len(apart), 1))])
        squares = ((before[self.i] - before[self.j]) ** 2).sum(axis=1)
        size = 1 / (1 + squares) if reach[0] else 1 / np.sqrt(len(before) * (squares + 1e-4) * (1 + squares))
        tension = np.where(self.labels[self.i] == self.labels[self.j], size, -size)
        return Problem(
            np.ascontiguousarray(np.concatenate(measures)), np.array(kinds), np.array(operands), terms, tension, reach
        )


def _solve(
    problem: Problem, sides: Floats, rounds: int, steps: int, tally: Tally, hopeless: float
) -> tuple[float, Floats]:
    X = np.stack([sides] * 3)
    margin, count = maximize(problem, X, rounds, steps, hopeless)
    tally.candidates += count
    tally.work += 200 + count * (1 + len(problem.tension) * (len(problem.kinds) / 4 + 4 * X.shape[2]) / 2000)
    return margin, X[1]


def plant(layout: Layout, aim: str, tally: Tally) -> tuple[Floats, Floats] | None:
    """Both point sets for a planted pair of partitions, or None if this start leads to no violation.

    The aim "moved" keeps the planted rival optimal after; "strength" takes any rival; "separation" maximizes γ.
    """
    assert layout.labels is not None and layout.rival is not None
    weights, labels, rival, m = layout.weights, layout.labels, layout.rival, len(layout.weights)
    demands, planned = Demands(weights, labels, rival), layout.planned()
    demands.lose(np.concatenate([demands.tables(rival[None]), demands.single_moves()]), SQUARES_BEFORE)
    before = layout.points / np.sqrt(cost(layout.points, weights, labels) / weights.sum())
    pieces = canonical(labels * demands.k + rival)
    homes = means(before, labels, weights)[labels]
    offsets = means(before, pieces, weights)[pieces] - homes
    offsets /= np.sqrt(weights @ (offsets**2).sum(axis=1) / weights.sum())  # after, each piece starts nearly collapsed
    sides = np.concatenate([before, homes + offsets + 0.1 * (before - homes)])
    reach = np.tile(np.sqrt(weights.sum() / weights / m), 2)
    separate = False
    for _ in range(MOST_CUTS):
        margin, sides = _solve(demands.problem(sides[:m], reach, separate), sides, 5, 120, tally, HOPELESS)
        if not margin > HOPELESS or not np.isfinite(sides).all():
            return None
        margin = SAFE_MARGIN if separate else margin
        own = cost(sides[:m], weights, labels)
        costs, partitions = optima(sides[:m], weights, demands.k, tally)
        others = abs(costs / own - 1) > 1e-7
        settled = not (others & (costs < own * (1 + 0.98 * margin))).any()
        demands.lose(demands.tables(partitions[others & (costs < own * (1.5 + margin))][:8]), SQUARES_BEFORE)
        if aim == "moved":
            costs, partitions = optima(sides[m:], weights, demands.k, tally)
            ahead = partitions[costs < cost(sides[m:], weights, rival) * (1 - 1e-7)]
            if len(ahead) and moved(labels, ahead[0], weights) < planned:
                demands.lose(demands.tables(ahead[:4]), SQUARES_AFTER, LEAD)
                settled = False
        if settled and (separate or aim != "separation"):
            break
        separate |= settled
    return sides[:m], sides[m:]


def release(before: Floats, after: Floats, weights: Labels, labels: Labels, rival: Labels, tally: Tally) -> Floats:
    """Improves `after` point by point in favour of `rival`, with `before` pinned."""
    m = len(before)
    steps = min(120, PINNED_PAIRS // (m * m * 4))
    if steps < LEAST_STEPS:
        return after
    unit = np.sqrt(cost(before, weights, labels) / weights.sum())
    sides, reach = np.concatenate([before, after]) / unit, np.append(np.zeros(m), np.sqrt(weights.sum() / weights))
    for rounds in (2, 6):
        problem = Demands(weights, labels, rival).problem(sides[:m], reach, False)
        sides = _solve(problem, sides, rounds, steps, tally, -np.inf)[1]
        ratio, better = best_rival(sides[m:], weights, labels, tally)
        rival = better if ratio < 1 else rival
    after = sides[m:] * unit  # the penalties may not have converged, and a false Γ-transform would score falsely
    tighten(before, after, labels, 0.0, 20)
    push(before, after, labels, *headings(means(after, labels, weights)), 0.0, False)
    return after
