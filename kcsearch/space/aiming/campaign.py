"""What to aim at next: each site near a border in turn, and then ever larger groups."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kcsearch.arrays import Floats, Labels
from kcsearch.partitions import canonical, moved
from kcsearch.space.aiming import starts
from kcsearch.space.aiming.extension import MOST_EXTENDED, MOST_SITES
from kcsearch.space.aiming.folds import fold_at
from kcsearch.space.aiming.groups import draw_groups, draw_rival
from kcsearch.space.aiming.shots import Shot, shoot
from kcsearch.space.aiming.sites import Sites
from kcsearch.space.layout import Effort
from kcsearch.space.rivals import optima

TRIAL_WORK = 150_000
PAIR_WORK = 0.002  # for each pair of sites a trial at groups gets more, since its one proof visits them all
MOST_ATTEMPTS = 60  # in one trial, which is reached first on a few dozen sites
SITE_ATTEMPTS = 4  # at one site in one trial
FIRST_TURNS = 5000  # sites × turns: so many turns of single sites come first, and the others alternate with groups
RETRY_EVERY = 4  # trials, once every site near a border has had its turn
# Where the rivals of groups come from: annealing over coarse groups, or over single sites near a border; the best shot,
# grown; a site near a border with its neighbours; another local optimum.
SHARES = {"groups": 0.3, "border": 0.3, "growth": 0.2, "company": 0.15, "optimum": 0.05}
MOST_FOLDED = 0.9  # the share of the attempts at groups that folds take on very many sites
WARM = 0.7  # the share of grown rivals that start from the best shot's points
LEAST_ESTIMATES = (0.8, 1.0)  # of a rival's reach. The estimate may be too low, so the threshold is drawn from these.
SITES_PER_DRAW = 40  # the dearer an attempt, the more rivals are drawn for it
MOST_DRAWS = 8
MOST_SINGLES = 24
STRONGER = 1.02  # a stronger case is worth its proof from this factor on


@dataclass
class Campaign:
    """The attempts on one data set, and what earlier ones have achieved.

    Attributes
    ----------
    sites
    most_drop : float or None
        To seek strength and not numbers: the lead of Γ before, beyond which a larger drop adds no strength.
    movable : set of int
        The sites that some shot has moved.
    best : Shot or None
    tries : Counter
        Of each rival, by its hash.
    """

    sites: Sites
    most_drop: float | None = None
    movable: set[int] = field(default_factory=set)
    best: Shot | None = None
    tries: Counter[int] = field(default_factory=Counter)

    def learn(self, shot: Shot) -> None:
        """Take note of a shot whose violation stands."""
        self.movable.update(shot.moved.tolist())
        if self.is_record(shot):
            self.best = shot

    def is_record(self, shot: Shot) -> bool:
        """Whether a shot is better by the objective than any that is known."""
        return self._merit(shot) > self._merit(self.best) * (1 if self.most_drop is None else STRONGER)

    def is_news(self, shot: Shot) -> bool:
        """Whether a shot sets a record, or moves a site that no other has."""
        return self.is_record(shot) or not self.movable.issuperset(shot.moved.tolist())

    def worth(self, shot: Shot) -> tuple[float, int, float]:
        """A key that orders shots by what they would add."""
        new = len(set(shot.moved.tolist()) - self.movable)
        return self._merit(shot) * self.is_record(shot), new, shot.reach

    def turn(self, trial: int, rng: np.random.Generator) -> int | None:
        """The place in `sites.border` of the site that a trial aims at, or None if it aims at groups."""
        border = self.sites.border.sites.tolist()
        first = min(len(border), max(2, FIRST_TURNS // len(self.sites.points)))
        place = trial if trial < first else first + (trial - first) // 2
        if place < len(border):
            has_turn = trial < first or (trial - first) % 2
            return place if has_turn and border[place] not in self.movable else None
        left = self._unmoved()
        return left[_early(len(left), rng)] if left and trial % RETRY_EVERY == 0 else None

    def at_site(self, place: int, rng: np.random.Generator, effort: Effort) -> Iterator[Shot]:
        """Try to move one site by itself: by folds, and then by the optimizer from a few starts."""
        site = self.sites.border.sites[place]
        folded = fold_at(self.sites, place, rng, effort)
        yield folded
        if site in folded.moved and len(self.sites.points) > MOST_SITES:  # with fewer, a stronger case is cheap
            return
        rival = self.sites.labels.copy()
        heap = self._heaps_of(site)
        is_all = (heap == (rival == rival[site])).all()  # a cluster cannot move as a whole
        rival[site if is_all else heap] = self.sites.border.clusters[place]
        for _ in range(SITE_ATTEMPTS):
            start = starts.along_rays(self.sites, rival, rng, rng.uniform(0.4, 1), whole_cell=False)
            for shot in shoot(self.sites, rival, starts.shaken(self.sites, start, rng), rng, effort, to_the_end=True):
                yield shot
                if site in shot.moved:
                    return
            if effort.work > TRIAL_WORK / 2:
                return

    def at_groups(self, rng: np.random.Generator, effort: Effort) -> Iterator[Shot]:
        """Try rivals that would set a record or move a new site. A shot that sets one is built on at once."""
        best = self.best
        budget = TRIAL_WORK + PAIR_WORK * len(self.sites.points) ** 2
        for _ in range(MOST_ATTEMPTS):
            if effort.work > budget:
                return
            effort.work += 300
            for shot in self._attempt(best, rng, effort):
                best = shot if self._merit(shot) > self._merit(best) else best
                yield shot

    def _attempt(self, best: Shot | None, rng: np.random.Generator, effort: Effort) -> Iterable[Shot]:
        """The shots at one aim. The more sites there are, the more often it is left to folds."""
        if rng.random() < min(len(self.sites.points) / MOST_EXTENDED, MOST_FOLDED):
            return [fold_at(self.sites, self._draw_hinge(best, rng), rng, effort)]
        rival, start = self._draw_aim(best, rng, effort)
        if len(np.unique(rival)) < self.sites.k or not moved(self.sites.labels, rival):
            return []
        # The more often a rival has been tried, the less another start is likely to add.
        key = hash(tuple(canonical(rival).tolist()))
        if rng.random() * (1 + self.tries[key]) > 1:
            return []
        self.tries[key] += 1
        start = starts.draw_start(self.sites, rival, rng) if start is None else start
        return shoot(self.sites, rival, starts.shaken(self.sites, start, rng), rng, effort)

    def _draw_hinge(self, best: Shot | None, rng: np.random.Generator) -> int:
        """A place in `sites.border` for folds: near a site that the best shot moves, or anywhere, but rather early."""
        border = self.sites.border.sites
        if best is None or rng.random() < 0.5:
            return int(len(border) * rng.random() ** 2)
        distances = np.linalg.norm(self.sites.points[border] - self.sites.points[rng.choice(best.moved)], axis=1)
        return int(rng.choice(np.argsort(distances, kind="stable")[: 2 * len(best.moved)]))

    def _merit(self, shot: Shot | None) -> float:
        if shot is None or not len(shot.moved):
            return 0
        return int(self.sites.weights[shot.moved].sum()) if self.most_drop is None else min(shot.drop, self.most_drop)

    def _draw_aim(self, best: Shot | None, rng: np.random.Generator, effort: Effort) -> tuple[Labels, Floats | None]:
        """A rival, which is Γ if the draw came to nothing, and perhaps a warm start."""
        record = int(self._merit(best)) if self.most_drop is None else 0
        kind = rng.choice(list(SHARES), p=list(SHARES.values()))
        if kind == "growth" and best is not None:
            return self._grown(best, rng), best.after if rng.random() < WARM else None
        if kind == "optimum":
            points = self.sites.points if best is None else best.after
            _, partitions = optima(points, self.sites.weights, self.sites.k, effort)
            return partitions[_early(len(partitions), rng)], None
        if kind == "company":
            return self._in_company(record, rng), None
        return self._annealed(record, kind == "border", rng, effort), None

    def _annealed(self, record: int, at_border: bool, rng: np.random.Generator, effort: Effort) -> Labels:
        """The most promising of a few rivals of whole groups that would beat the record."""
        sites = self.sites
        is_bold = not at_border and rng.random() < 0.5
        wanted = record + rng.geometric(min(1, 4 / sites.weights.sum()) if is_bold else 0.5)
        best = sites.labels
        to_beat = rng.uniform(*LEAST_ESTIMATES)
        for _ in range(min(1 + len(sites.points) // SITES_PER_DRAW, MOST_DRAWS)):
            singles: Labels = np.zeros(0, np.int64)
            if at_border:
                place = _early(len(sites.border.sites), rng)
                singles = self._neighbours(place, rng)[: min(2 * record + 8, MOST_SINGLES)]
            rival, estimate = draw_rival(sites, draw_groups(sites, singles, rng), wanted, rng, effort)
            if estimate > to_beat and moved(sites.labels, rival, sites.weights) > record:
                best = rival
                to_beat = estimate
        return best

    def _grown(self, shot: Shot, rng: np.random.Generator) -> Labels:
        """A shot's rival, with some more of the sites that would follow most easily, and at times one fewer."""
        reaches = self.sites.reaches(shot.after, labels=shot.rival)
        reaches[shot.moved] = 0
        order = np.argsort(-reaches.max(axis=1), kind="stable")
        first = _early(len(order), rng)
        count = rng.geometric(1 / (1.3 + len(shot.moved) / 5))
        rival = shot.rival.copy()
        for site in order[first : first + count]:
            rival[self._heaps_of(site)] = reaches[site].argmax()
        if rng.random() < 0.3:
            site = int(rng.choice(shot.moved))
            rival[self._heaps_of(site)] = self.sites.labels[site]
        return rival

    def _in_company(self, record: int, rng: np.random.Generator) -> Labels:
        """A site near a border with some neighbours: a few for one that has not moved yet, or enough for a record."""
        border = self.sites.border
        left = self._unmoved()
        if left and rng.random() < 0.6:
            place = left[_early(len(left), rng)]
            count = rng.integers(2, record + 3)
        else:
            place = _early(len(border.sites), rng)
            count = rng.integers(record + 1, 2 * record + 3)
        rival = self.sites.labels.copy()
        rival[self._heaps_of(self._neighbours(place, rng)[:count])] = border.clusters[place]
        return rival

    def _neighbours(self, place: int, rng: np.random.Generator) -> Labels:
        """A border site, and then the rest of its cluster by their distance from a point on its way to the other."""
        points = self.sites.points
        site = self.sites.border.sites[place]
        target = points[self.sites.labels == self.sites.border.clusters[place]].mean(axis=0)
        centre = points[site] + rng.uniform(0, 0.6) * (target - points[site])
        members = np.flatnonzero(self.sites.labels == self.sites.labels[site])
        distances = np.linalg.norm(points[members] - centre, axis=1) * (members != site)
        return members[np.argsort(distances, kind="stable")]

    def _heaps_of(self, sites: Labels | int) -> NDArray[np.bool_]:
        return np.isin(self.sites.heaps, self.sites.heaps[sites])

    def _unmoved(self) -> list[int]:
        """The places in `sites.border` of the sites that no shot has moved."""
        return [place for place, site in enumerate(self.sites.border.sites.tolist()) if site not in self.movable]


def _early(count: int, rng: np.random.Generator) -> int:
    """A place in a list, most likely one of the first."""
    return (int(rng.geometric(0.3)) - 1) % count


def warm_up() -> None:
    """Compile, or load, every kernel that a campaign uses."""
    rng = np.random.default_rng(0)
    X = rng.integers(1000, size=(MOST_SITES + 1, 2))
    campaign = Campaign(Sites(X, (X[:, 0] > 500).astype(np.int64)))
    next(campaign.at_site(0, rng, Effort()), None)
    draw_rival(campaign.sites, draw_groups(campaign.sites, np.zeros(0, np.int64), rng), 1, rng, Effort())
