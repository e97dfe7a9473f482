"""Which trials make a batch, and what a batch learns from. All of it depends on batch numbers alone."""

from typing import Any

# Early batches are short, for a quick first result. Later ones last long enough for one driver to feed 1,000 workers.
RAMP = (8, 24, 48, 48, 96, 96, 96, 96, 192, 192, 192, 192)
FULL = 384
MOST_LAG = 4096  # batches: twice what 1,000 workers keep in flight
BEST, RECENT = 24, 40  # trials remembered; the sampler's time grows with their number

Lesson = list[Any]  # [score, params]


def trial_numbers(batch: int) -> range:
    start = sum(RAMP[:batch]) + FULL * max(0, batch - len(RAMP))
    return range(start, start + (RAMP[batch] if batch < len(RAMP) else FULL))


def horizon(batch: int) -> int:
    """A batch learns only from those below this, so that it need not wait for its neighbours."""
    return max(batch // 2, batch - MOST_LAG)


def learn(memory: list[Lesson], lessons: list[Lesson], best: int = BEST, recent: int = RECENT) -> list[Lesson]:
    """The best trials so far, and the latest of the others."""
    known = memory + lessons
    ranked = sorted(range(len(known)), key=lambda i: -known[i][0])
    return [known[i] for i in ranked[:best] + sorted(ranked[best:])[-recent:]]
