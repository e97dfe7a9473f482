"""Which trials make a batch, and which batches it learns from. Both depend on the batch's number alone."""

# Early batches are short, for a quick first result. Later ones last long enough for one driver to feed 1,000 workers.
# Stored searches number their trials by these sizes, so they cannot change.
RAMP = (8, 24, 48, 48, 96, 96, 96, 96, 192, 192, 192, 192)
FULL = 384
SERIAL = 3  # so many batches, about a second of work, each learn from all before them
MOST_LAG = 4096  # batches: twice what 1,000 workers keep in flight


def trial_numbers(batch: int) -> range:
    """The trials of a batch, numbered from 0 within the search."""
    start = sum(RAMP[:batch]) + FULL * max(0, batch - len(RAMP))
    size = RAMP[batch] if batch < len(RAMP) else FULL
    return range(start, start + size)


def horizon(batch: int) -> int:
    """A batch learns only from those below this one, so that it need not wait for its neighbours."""
    return max(min(batch, SERIAL), batch // 2, batch - MOST_LAG)
