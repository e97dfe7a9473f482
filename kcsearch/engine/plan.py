"""Which batch runs next, and what it has learnt. Neither depends on the order in which batches end."""

from typing import NamedTuple

from kcsearch.engine.memory import Lessons, Memory
from kcsearch.engine.schedule import horizon, trial_numbers


class Assignment(NamedTuple):
    """The first `trials` trials of one batch."""

    number: int
    trials: int
    memory: Memory


class _Ended(NamedTuple):
    trials: int
    lessons: Lessons


class Plan:
    """Holds only the batches between the horizon and the newest, so its size does not grow with the search."""

    def __init__(self, budget: int | None, memory: Memory) -> None:
        self._budget = budget  # trials
        self._next = 0
        self._learnt = 0  # the batches below this are in the memory
        self._memory = memory
        self._ended: dict[int, _Ended] = {}

    @property
    def exhausted(self) -> bool:
        """Whether every batch within the budget has been taken."""
        return self._wanted(self._next) <= 0

    @property
    def untouched(self) -> bool:
        """Whether the first batch is still to be taken."""
        return self._next == 0

    def record(self, number: int, trials: int, lessons: Lessons) -> None:
        """Note that a batch has ended after so many trials, in this run or an earlier one."""
        if number >= self._learnt and trials > self._trials_of(number):
            self._ended[number] = _Ended(trials, lessons)
        self._advance()

    def take(self) -> Assignment | None:
        """The next batch; None if there is none, or if it must wait for earlier ones."""
        if self.exhausted or self._learnt < horizon(self._next):
            return None
        assignment = Assignment(self._next, self._wanted(self._next), self._memory)
        self._next += 1
        self._advance()
        return assignment

    def _wanted(self, number: int) -> int:
        numbers = trial_numbers(number)
        return len(numbers) if self._budget is None else min(len(numbers), self._budget - numbers.start)

    def _trials_of(self, number: int) -> int:
        return self._ended[number].trials if number in self._ended else 0

    def _is_done(self, number: int) -> bool:
        return 0 < self._wanted(number) <= self._trials_of(number)

    def _advance(self) -> None:
        while self._is_done(self._next):
            self._next += 1
        while not self.exhausted and self._learnt < horizon(self._next) and self._is_done(self._learnt):
            self._memory = self._memory.learn(self._ended.pop(self._learnt).lessons)
            self._learnt += 1
