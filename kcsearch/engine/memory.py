"""What a batch passes on to later ones, and the sum of that, whose size does not grow with the search."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from kcsearch.engine.archive import Archive, Cell, Elite
from kcsearch.proof.solver.portfolio import Optimum

BEST_DRAWS = 24  # TPE's time grows with the number of trials that it sees
RECENT_DRAWS = 40
RECENT_MOVES = 64  # which move pays changes as the records rise, so only the latest count

Draw = tuple[float, dict[str, Any]]  # the score and the parameters of a trial that drew a fresh geometry
Choice = tuple[float, str]  # what a trial gained, and its move


@dataclass(frozen=True)
class Lessons:
    """What one batch has learnt."""

    draws: list[Draw] = field(default_factory=list)
    moves: list[Choice] = field(default_factory=list)
    elites: list[Elite] = field(default_factory=list)  # each cell's best first
    idle: list[tuple[Cell, int]] = field(default_factory=list)  # its trials in each cell since it raised the record
    findings: list[str] = field(default_factory=list)  # on the user's own data; all of them are kept

    def to_json(self) -> str:
        return _LESSONS.dump_json(self).decode()

    @staticmethod
    def from_json(text: str | None) -> "Lessons":
        """Stored lessons. Release 0.2 stored a list of draws, or nothing for a batch that was cut short."""
        text = text or "[]"
        return _LESSONS.validate_json(f'{{"draws": {text}}}' if text.startswith("[") else text)


_LESSONS = TypeAdapter(Lessons)


@dataclass(frozen=True)
class Memory:
    """What a batch knows of the batches below its horizon."""

    archive: Archive
    draws: list[Draw] = field(default_factory=list)
    moves: list[Choice] = field(default_factory=list)
    idle: dict[Cell, int] = field(default_factory=dict)  # trials in each cell since its record last rose
    findings: tuple[str, ...] = ()
    optimum: Optimum | None = None  # of the user's own data, proven before the first trial

    def learn(self, lessons: Lessons) -> "Memory":
        """The memory after one more batch. This one stays as it is, as tasks may still hold it."""
        archive = self.archive.copy()
        for elite in lessons.elites:
            archive.add(elite)
        idle = self.idle.copy()
        for cell, trials in lessons.idle:
            rose = archive.record(cell) > self.archive.record(cell)
            idle[cell] = trials if rose else idle.get(cell, 0) + trials
        return Memory(
            archive=archive,
            draws=best_and_recent(self.draws + lessons.draws, BEST_DRAWS, RECENT_DRAWS),
            moves=(self.moves + lessons.moves)[-RECENT_MOVES:],
            idle=idle,
            findings=tuple(dict.fromkeys([*self.findings, *lessons.findings])),
            optimum=self.optimum,
        )


def best_and_recent(draws: list[Draw], best: int, recent: int) -> list[Draw]:
    """The best draws, and then the latest of the others."""
    ranked = sorted(range(len(draws)), key=lambda i: -draws[i][0])
    kept = ranked[:best] + sorted(ranked[best:])[-recent:]
    return [draws[i] for i in kept]
