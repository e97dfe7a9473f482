"""Which batch runs next, and what it has learnt. Neither depends on the order in which batches end."""

import json
from collections.abc import Iterable

from kcsearch.engine.schedule import horizon, learn, trial_numbers


class Plan:
    """Holds only the batches between the horizon and the newest, so its size does not grow with the search."""

    def __init__(self, budget: int | None, stored: Iterable[tuple[int, int, str | None]]) -> None:
        self._budget = budget
        self._next = 0
        self._learnt = 0  # the batches below this are in the memory
        self._memory: list = []
        self._ended: dict[int, tuple[int, str | None]] = {}
        for batch in stored:
            self.record(*batch)
            self._advance()
            if self.exhausted:
                break

    @property
    def exhausted(self) -> bool:
        """Whether every batch within the budget has been taken."""
        return self._wanted(self._next) <= 0

    @property
    def fresh(self) -> bool:
        return self._next == 0

    def record(self, number: int, trials: int, lessons: str | None) -> int:
        """Note that a batch ended, and return how many of its trials are new."""
        earlier = self._ended.get(number, (0, None))[0]
        if trials > earlier:
            self._ended[number] = trials, lessons
        return max(trials - earlier, 0)

    def take(self) -> tuple[int, int, list] | None:
        """A batch's number, count of trials and memory; None if there is none, or it must wait for earlier ones."""
        self._advance()
        if self.exhausted or self._learnt < horizon(self._next):
            return None
        self._next += 1
        return self._next - 1, self._wanted(self._next - 1), self._memory

    def _wanted(self, number: int) -> int:
        numbers = trial_numbers(number)
        return len(numbers) if self._budget is None else min(len(numbers), self._budget - numbers.start)

    def _done(self, number: int) -> bool:
        return 0 < self._wanted(number) <= self._ended.get(number, (0, None))[0]

    def _advance(self) -> None:
        while self._done(self._next):
            self._next += 1
        while not self.exhausted and self._learnt < horizon(self._next) and self._done(self._learnt):
            self._memory = learn(self._memory, json.loads(self._ended.pop(self._learnt)[1] or "[]"))
            self._learnt += 1
