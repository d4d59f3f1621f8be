from django.utils import timezone

from jobs.models import Gap, Transition
from jobs.notifications import events, imports, outbox
from jobs.notifications.models import Subscription
from jobs.notifications.obstacles import Obstacles
from jobs.notifications.tail import Tail


class Collector:
    """Each call puts what has happened since the last one into the outbox."""

    def __init__(self) -> None:
        self._transitions, self._gaps, self._obstacles = Tail(Transition), Tail(Gap), Obstacles()

    def is_waiting(self) -> bool:
        """Whether something that it has seen is still settling."""
        return any(each.is_waiting() for each in (self._transitions, self._gaps, self._obstacles))

    def __call__(self) -> None:
        now = timezone.now()
        imports.note_finished()
        if Subscription.objects.exists():
            self._transitions.follow(now, lambda ids: outbox.post(events.of_transitions(ids)))
            self._gaps.follow(now, lambda ids: outbox.post(events.of_gaps(ids)))
        else:
            self._transitions, self._gaps = Tail(Transition), Tail(Gap)
        # Even with nobody listening, so that the first subscriber does not get a backlog.
        self._obstacles.follow(now)
