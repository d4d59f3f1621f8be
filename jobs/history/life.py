"""A job's whole life as spells. The bar on its page, its own figures and all usage are made from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

from jobs.kinds.facts import FINISHED, PREEMPTIONS, State

HOUR = 3600
UNSEEN = "Unseen"  # As the reason of a step.


class Phase(StrEnum):
    QUEUED = "queued"
    STARTING = "starting"
    RUNNING = "running"
    SUSPENDED = "suspended"
    PREEMPTED = "preempted"
    FAILED = "failed"  # Until its operator took that back.
    UNSEEN = "unseen"  # While nobody watched, where the cluster does not say.


WAITING = (Phase.QUEUED, Phase.STARTING, Phase.PREEMPTED)
_PHASES: dict[str, Phase] = {
    State.QUEUED: Phase.QUEUED,
    State.PENDING: Phase.STARTING,
    State.RUNNING: Phase.RUNNING,
    State.FAILED: Phase.FAILED,
}


class Step(NamedTuple):
    state: str
    reason: str
    at: datetime
    gpus: int
    cpus: float

    @property
    def phase(self) -> Phase:
        if self.reason in PREEMPTIONS and self.state == State.QUEUED:
            return Phase.PREEMPTED
        return Phase.UNSEEN if self.reason == UNSEEN else _PHASES.get(self.state, Phase.SUSPENDED)


class Spell(NamedTuple):
    """Times are whole Unix seconds, as the cluster's are, so that sums are exact."""

    phase: Phase
    start: int
    end: int | None
    gpus: int
    cpus: float
    wasted: bool = False  # Part of an attempt that ended in a preemption.

    def seconds(self, now: int) -> int:
        return max(0, (now if self.end is None else self.end) - self.start)


@dataclass(frozen=True, slots=True)
class Life:
    spells: tuple[Spell, ...]
    preempted_at: tuple[int, ...]
    now: int

    def seconds(self, *phases: Phase) -> int:
        return sum(spell.seconds(self.now) for spell in self.spells if spell.phase in phases)

    @property
    def preemptions(self) -> int:
        return len(self.preempted_at)

    @property
    def wait_hours(self) -> float:
        return self.seconds(*WAITING) / HOUR

    @property
    def gpu_hours(self) -> float:
        return sum(spell.gpus * spell.seconds(self.now) for spell in self._running) / HOUR

    @property
    def cpu_hours(self) -> float:
        return sum(spell.cpus * spell.seconds(self.now) for spell in self._running) / HOUR

    @property
    def preempted_gpu_hours(self) -> float:
        return sum(spell.gpus * spell.seconds(self.now) for spell in self._running if spell.wasted) / HOUR

    @property
    def _running(self) -> list[Spell]:
        return [spell for spell in self.spells if spell.phase is Phase.RUNNING]


class Subject(Protocol):
    @property
    def created_at(self) -> datetime: ...
    @property
    def started_at(self) -> datetime | None: ...
    @property
    def queue(self) -> str: ...


def life_of(job: Subject, steps: Sequence[Step], now: datetime) -> Life:
    # A lost job that turned up again was never lost.
    steps = [step for step in steps[:-1] if step.state != State.LOST] + list(steps[-1:])
    steps = _with_unseen_run(steps, job.started_at)
    spells: list[Spell] = []
    preempted_at: list[int] = []
    moment = int(job.created_at.timestamp())
    if steps and int(steps[0].at.timestamp()) > moment:
        known = steps[0].phase in (Phase.QUEUED, Phase.STARTING, Phase.RUNNING)
        before = Phase.UNSEEN if not known else Phase.QUEUED if job.queue else Phase.STARTING
        spells.append(Spell(before, moment, None, 0, 0))
    for index, step in enumerate(steps, 1):
        moment = max(moment, int(step.at.timestamp()))
        if spells:
            phase, start, _, gpus, cpus, wasted = spells[-1]
            spells[-1] = Spell(phase, start, moment, gpus, cpus, wasted)
            # A job can fail of the very preemption that has just been counted.
            is_repeat = step.state in FINISHED and preempted_at[-1:] == [start]
            if step.reason in PREEMPTIONS and phase in (Phase.STARTING, Phase.RUNNING) and not is_repeat:
                preempted_at.append(moment)
                _waste_last_attempt(spells)
        if index < len(steps) or step.state not in FINISHED:
            spells.append(Spell(step.phase, moment, None, step.gpus, step.cpus))
    return Life(tuple(spells), tuple(preempted_at), int(now.timestamp()))


def _with_unseen_run(steps: list[Step], started_at: datetime | None) -> list[Step]:
    """A job can run and end between two looks, or before the first."""
    if started_at and steps and steps[0].state == State.RUNNING:
        return [steps[0]._replace(at=min(started_at, steps[0].at)), *steps[1:]]
    if not started_at or any(step.state == State.RUNNING for step in steps):
        return steps
    for index, step in enumerate(steps):
        if step.at >= started_at and step.phase not in (Phase.QUEUED, Phase.STARTING):
            return [
                *steps[:index],
                step._replace(state=State.RUNNING, reason="", at=started_at),
                *steps[index:],
            ]
    return steps


def _waste_last_attempt(spells: list[Spell]) -> None:
    index = len(spells) - 1
    # Its pods can be seen to stop before its queue says why.
    if spells[index].phase is Phase.STARTING:
        index -= 1
    while index >= 0 and spells[index].phase is Phase.RUNNING:
        spells[index] = spells[index]._replace(wasted=True)
        index -= 1
