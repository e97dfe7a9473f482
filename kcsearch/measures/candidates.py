"""Sets that may be clusters, in three ways. Each yields masks of n booleans; the caller tests them."""

from collections.abc import Iterable, Iterator

import numpy as np

from kcsearch.arrays import Floats, Labels
from kcsearch.deadline import Deadline
from kcsearch.measures.margins import TOLERANCE, beyond, margins, means_to
from kcsearch.measures.metric import Space
from kcsearch.partitions import canonical

Mask = np.typing.NDArray[np.bool_]

SUBSETS_AT_ONCE = 2**14
SAMPLE_SIZES = 200, 600  # the least and the most points in a sample
SAMPLED_A_CLUSTER = 20  # between those, so many are expected from a cluster of the least size
LABELLINGS_A_SAMPLE = 250  # a sample's distances cost as much as some hundreds of labellings
RELABELLINGS = 20  # of the sample; nothing guarantees that least mean distance settles, and real clusters need few


def distinct(masks: Iterable[Mask]) -> Iterator[Mask]:
    """Each mask once."""
    seen = set()
    for mask in masks:
        key = np.packbits(mask).tobytes()
        if key not in seen:
            seen.add(key)
            yield mask


def rows_of(space: Space, rows: Labels) -> Floats:
    """The distances among `rows`."""
    return np.array([space.mean_to(row)[rows] for row in rows[:, None]])


def subsets(space: Space, size: int, gamma: float) -> Iterator[Mask]:
    """Of all 2ⁿ subsets, those that pass two tests that every cluster C passes at each of its points x.

    The rest of the space is γ·Δ(x,C) from x on average, and by Lemma 2.2 none of it is within (γ−1)·Δ(x,C).
    """
    n = space.n
    D = rows_of(space, np.arange(space.n))
    for start in range(0, 2**n, SUBSETS_AT_ONCE):
        numbers = np.arange(start, min(2**n, start + SUBSETS_AT_ONCE))
        masks = (numbers[:, None] >> np.arange(n)) & 1 == 1
        sizes = masks.sum(axis=1)
        masks = masks[(size <= sizes) & (sizes <= n - size)]
        inside = _means_to_each(masks, D)
        outside = _means_to_each(~masks, D)
        kept = ((outside > beyond(inside, gamma)) | ~masks).all(axis=1)
        masks = masks[kept]
        inside = inside[kept]
        nearest = np.where(masks[:, None], np.inf, D).min(axis=2)
        yield from masks[((nearest + inside >= beyond(inside, gamma)) | ~masks).all(axis=1)]


def balls(space: Space, size: int, gamma: float) -> Iterator[Mask]:
    """For γ > 3: every (α,γ)-cluster but the whole space, and every cluster of an (α,γ)-clustering, among a few others.

    Let such a set C have diameter r. One end x of it has Δ(x,C) ≥ r/2, and by Lemma 2.2 every outsider is at least
    (γ−1)·Δ(x,C) > r from x, so C is the ball B(x,r). Two uses of the triangle inequality then keep every outsider
    r/3 from all of C. These three facts leave few of the n² balls.
    """
    slack = 1 - TOLERANCE
    counts = np.arange(1, space.n)
    for centre in np.arange(space.n)[:, None]:
        row = space.mean_to(centre)
        radii = np.sort(row)
        radius = radii[:-1]
        outsider = radii[1:]
        mean = np.cumsum(radii[:-1]) / counts
        fits = (counts >= size) & (outsider > radius) & (2 * mean >= slack * radius)
        for r in radius[fits & (outsider >= slack * (gamma - 1) * mean)]:
            mask = row <= r
            nearest = np.where(mask, np.inf, row).argmin(axis=0, keepdims=True)
            if 3 * space.mean_to(nearest)[mask].min() >= slack * r:
                yield mask


def sampled(space: Space, size: int, gamma: float, labellings: int, seed: int, deadline: Deadline) -> Iterator[Mask]:
    """The paper's method: sample points, label the sample, and extend the labels by least mean distance."""
    rng = np.random.default_rng(seed)
    everything = np.arange(space.n)
    most = space.n // size
    count = min(space.n, int(np.clip(SAMPLED_A_CLUSTER * most, *SAMPLE_SIZES)))
    lenient = (1 + gamma) / 2  # a sample only estimates the mean distances
    extended = set()
    for start in range(0, labellings, LABELLINGS_A_SAMPLE):
        deadline.step(f"{start:,} of {labellings:,} labellings")
        rows = np.sort(rng.choice(space.n, count, replace=False))
        D = rows_of(space, rows)
        tried = set()
        for _ in range(min(LABELLINGS_A_SAMPLE, labellings - start)):
            labels, margin = _settle(D, _labelling(D, min(most, count), rng))
            if margin < lenient or labels.max() == 0 or labels.tobytes() in tried:
                continue
            tried.add(labels.tobytes())
            means = means_to(space, rows, labels)
            labels = canonical(means.argmin(axis=0))
            if margins(means).min() >= lenient**0.5 and labels.tobytes() not in extended:
                extended.add(labels.tobytes())
                if count < space.n and margins(means).min() < lenient:  # the sample may have misplaced a few points
                    labels = means_to(space, everything, labels).argmin(axis=0)
                yield from (mask for mask in labels == np.unique(labels)[:, None] if mask.sum() >= size)


def _means_to_each(masks: Mask, D: Floats) -> Floats:
    """(sets, n): the mean distance of every point to each set."""
    return masks @ D / masks.sum(axis=1, keepdims=True)


def _labelling(D: Floats, most: int, rng: np.random.Generator) -> Labels:
    """Cells around far-flung seeds. Half the time they are merged at random, since a cluster need not be one cell."""
    seeds = [rng.integers(len(D))]
    nearest = D[seeds[0]]
    power = rng.integers(1, 5)
    for _ in range(rng.integers(1, most)):
        seeds.append((nearest**power / rng.exponential(size=len(D))).argmax())  # drawn with weights nearest**power
        nearest = np.minimum(nearest, D[seeds[-1]])
    cells = D[seeds].argmin(axis=0)
    if rng.random() < 0.5:
        return cells
    k = rng.integers(2, len(seeds) + 1)
    return rng.integers(k, size=len(seeds))[cells]


def _settle(D: Floats, labels: Labels) -> tuple[Labels, float]:
    """Relabel by least mean distance until nothing changes. Also returns the γ that the labels reach."""
    for _ in range(RELABELLINGS):
        means = _means_to_each(labels == np.unique(labels)[:, None], D)
        previous = labels
        labels = means.argmin(axis=0)
        if np.array_equal(labels, previous):
            break
    return canonical(labels), float(margins(means).min())
