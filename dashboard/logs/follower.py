"""What one socket follows, and how much of it has been sent."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import orjson

from dashboard.live.viewers import Viewer
from dashboard.logs.backlog import Place
from dashboard.logs.choice import Choice
from dashboard.logs.feed import Feed
from jobs.browse.logs import no_pods
from jobs.cluster.logs import Source
from jobs.models import Job, Pod

MAX_PODS = 20


@dataclass(eq=False)
class Follower:
    viewer: Viewer
    job: Job
    choice: Choice
    ready: bool = True  # The browser has asked for more. Until it does, nothing is sent.
    message: str = ""
    places: dict[Feed, Place] = field(default_factory=dict)
    _state: dict[str, Any] = field(default_factory=dict)

    def wanted(self, pods: list[Pod]) -> list[Source]:
        """Where there are too many, those that failed, and then those that have started."""
        chosen = [pod for pod in pods if self.choice.pod in ("", pod.name)]
        chosen.sort(key=lambda pod: (not pod.failed_at, not pod.started_at))
        return [self.choice.source(pod) for pod in chosen[:MAX_PODS]]

    def attach(self, feeds: list[Feed], pods: list[Pod]) -> None:
        present = {pod.uid for pod in pods}
        # The mirror may see a pod go before its last words have been read.
        leaving = [
            feed
            for feed, place in self.places.items()
            if feed.source.uid not in present and not (feed.ended and place == feed.backlog.end)
        ]
        self.places = {feed: self.places.get(feed, Place()) for feed in feeds + leaving[:MAX_PODS]}

    def news(self, pods: list[Pod], *, crowded: bool) -> str:
        """New lines in order of time, and the state if it has changed. Empty if there is neither."""
        state = self._describe(pods, crowded)
        changed = {} if state == self._state else {"state": state}
        self._state = state
        moved = [feed for feed, place in self.places.items() if place != feed.backlog.end]
        lines = []
        for feed in moved:
            new, self.places[feed] = feed.backlog.after(self.places[feed], len(moved))
            lines += [(*line, feed.source.pod) for line in new]
        lines.sort(key=lambda line: line[0])
        return orjson.dumps({"lines": lines, **changed}).decode() if lines or changed else ""

    def _describe(self, pods: list[Pod], crowded: bool) -> dict[str, Any]:
        held_up = defaultdict(list)
        for feed in self.places:
            if feed.obstacle:
                held_up[feed.obstacle].append(feed.source.pod)
        notices = [
            why if len(names) == len(self.places) else f"{', '.join(names)}: {why}"
            for why, names in held_up.items()
        ]
        if crowded:
            notices.append("Runyard is following as many logs as it can. The rest start when there is room.")
        elif not self.places:
            notices.append(no_pods(self.choice.pod))
        if len(pods) > MAX_PODS and not self.choice.pod:
            notices.append(
                f"Following {MAX_PODS} of {len(pods):,} pods, failed ones first. "
                "Choose any other by name, or download them all."
            )
        return {
            "pods": [pod.name for pod in pods],
            "containers": list(dict.fromkeys(name for feed in self.places for name in feed.containers)),
            "notices": notices,
            "following": any(not feed.ended and not feed.obstacle for feed in self.places),
        }
