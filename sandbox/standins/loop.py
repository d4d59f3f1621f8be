"""One thread, woken by watches and timers, runs every stand-in."""

import contextlib
import logging
import math
import queue
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NoReturn

from jobs.cluster import Client, ClusterError, Reflector, Resource
from jobs.cluster.reflector import Change, Event, Listed
from jobs.formats.objects import Json, controller_of
from sandbox.standins.store import Key, Store, key_of

log = logging.getLogger(__name__)

LONGEST_RETRY_SECONDS = 30
# Timers follow the wall clock, which jumps when a laptop wakes.
LONGEST_SLEEP_SECONDS = 30

# Each may return the time, in seconds since the epoch, at which it wants to run again.
Reconciler = Callable[[Store, Json], float | None]
Task = Callable[[Store], float | None]


@dataclass(frozen=True)
class _ObjectTask:
    reconcile: Reconciler
    resource: Resource
    key: Key

    def __call__(self, store: Store) -> float | None:
        obj = store.get(self.resource, self.key[1], self.key[0])
        return self.reconcile(store, obj) if obj else None


class Loop:
    def __init__(self, client: Client) -> None:
        self.store = Store(client, self._changed)
        self._client = client
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._triggers: defaultdict[Resource, list[Callable[[Json], Iterable[Task]]]] = defaultdict(list)
        self._due: dict[Task, float] = {}
        self._failures: Counter[Task] = Counter()

    def control(
        self,
        resource: Resource,
        reconcile: Reconciler,
        *,
        owns: Iterable[Resource] = (),
        reads: Iterable[Resource] = (),
    ) -> None:
        """Reconciles an object when it changes, or one that it owns, or any of a kind that it reads."""

        def itself(obj: Json) -> list[Task]:
            return [_ObjectTask(reconcile, resource, key_of(obj))]

        def its_owner(obj: Json) -> list[Task]:
            owner = controller_of(obj)
            if not owner or (owner.group, owner.kind) != (resource.group, resource.kind):
                return []
            return [_ObjectTask(reconcile, resource, (key_of(obj)[0], owner.name))]

        def everything(_: Json) -> list[Task]:
            return [_ObjectTask(reconcile, resource, key_of(obj)) for obj in self.store.all(resource)]

        self._triggers[resource].append(itself)
        for owned in owns:
            self._triggers[owned].append(its_owner)
        for read in reads:
            self._triggers[read].append(everything)

    def survey(self, task: Task, *, reads: Iterable[Resource] = ()) -> None:
        """Runs `task` at the start, and when any object of a kind that it reads changes."""
        self._due[task] = 0
        for read in reads:
            self._triggers[read].append(lambda _: [task])

    def sync(self) -> None:
        """Starts the watches, and returns once the store is complete."""
        unlisted = set(self._triggers)
        for resource in unlisted:
            self.store.track(resource)
            Reflector(self._client, resource, self._events.put).start()
        while unlisted:
            event = self._events.get()
            self._absorb(event)
            if isinstance(event, Listed):
                unlisted.discard(event.resource)

    def run(self) -> NoReturn:
        while True:
            now = time.time()
            for task in [task for task, due in self._due.items() if due <= now]:
                self._catch_up()
                self._attempt(task)
            self._catch_up(min(self._due.values(), default=math.inf) - time.time())

    def _attempt(self, task: Task) -> None:
        del self._due[task]
        try:
            again = task(self.store)
            del self._failures[task]
        except Exception as error:
            # A custom resource can hold anything, and one bad object must not stop the others.
            if not isinstance(error, ClusterError):
                log.exception("%s failed", task)
            elif error.status not in (404, 409) and not self._failures[task]:
                log.warning("%s: %s", task, error)
            again = time.time() + min(0.05 * 2 ** min(self._failures[task], 16), LONGEST_RETRY_SECONDS)
            self._failures[task] += 1
        if again is not None:
            self._due.setdefault(task, again)

    def _catch_up(self, patience: float = 0) -> None:
        with contextlib.suppress(queue.Empty):
            self._absorb(self._events.get(timeout=max(0, min(patience, LONGEST_SLEEP_SECONDS))))
            while True:
                self._absorb(self._events.get_nowait())

    def _absorb(self, event: Event) -> None:
        if isinstance(event, Change):
            self.store.absorb(event.resource, event.object, deleted=event.deleted)
        elif isinstance(event, Listed):
            for obj in self.store.all(event.resource):
                if obj["metadata"]["uid"] not in event.uids:
                    self.store.absorb(event.resource, obj, deleted=True)

    def _changed(self, resource: Resource, obj: Json) -> None:
        for trigger in self._triggers[resource]:
            for task in trigger(obj):
                self._due[task] = 0
