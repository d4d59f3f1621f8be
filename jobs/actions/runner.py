"""Runs one action on many targets: permission, audit, the write, then a short wait to see its effect."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus

from django.db import connection, transaction

from jobs import hints
from jobs.actions.base import Action, Actor, Refusal, Result, Subject, outcome_of, pending, record
from jobs.models import AuditEntry, Outcome

MAX_TARGETS = 500
CONFIRM_SECONDS = 2.0
_AT_ONCE = 8


def run[Target: Subject](action: Action[Target], actor: Actor, targets: Sequence[Target]) -> list[Result]:
    """A result for each target, in order. One that fails does not stop the others."""
    # Written first, so that a crash leaves a record with an unknown outcome.
    entries = AuditEntry.objects.bulk_create(
        AuditEntry.about(target, **actor.signature, action=action.name) for target in targets
    )
    attempts = [partial(_attempt, action, actor, *each) for each in zip(targets, entries, strict=True)]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        results = list(pool.map(_in_thread, attempts) if len(attempts) > 1 else map(outcome_of, attempts))
    done = [target for target, result in zip(targets, results, strict=True) if result.outcome == Outcome.DONE]
    unconfirmed = _await_effect(action, done)
    results = [
        pending(action.unconfirmed) if target.pk in unconfirmed else result
        for target, result in zip(targets, results, strict=True)
    ]
    with transaction.atomic():
        for entry, result in zip(entries, results, strict=True):
            record(entry, result)
    hints.announce(hints.job(target.uid) for target in targets)
    return results


def wait_until(condition: Callable[[], object]) -> None:
    """Gives up after CONFIRM_SECONDS."""
    deadline, pause = time.monotonic() + CONFIRM_SECONDS, 0.005
    while not condition() and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)


def _attempt[Target: Subject](
    action: Action[Target], actor: Actor, target: Target, entry: AuditEntry
) -> Result:
    if reason := action.why_not_allowed(actor.access, target):
        raise Refusal(reason, HTTPStatus.FORBIDDEN)
    actor = actor.within(target.cluster_id).keyed(actor.once.for_part(target.uid))
    return action.perform(actor, target, entry)


def _in_thread(attempt: Callable[[], Result]) -> Result:
    try:
        return outcome_of(attempt)
    finally:
        connection.close()


def _await_effect[Target: Subject](action: Action[Target], targets: Sequence[Target]) -> set[int]:
    """The ids of those on which the mirror does not show it in time."""
    waiting = {target.pk for target in targets}

    def all_confirmed() -> bool:
        rows = type(targets[0]).objects.filter(action.effect(), id__in=waiting)
        waiting.difference_update(rows.values_list("id", flat=True))
        return not waiting

    if targets:
        wait_until(all_confirmed)
    return waiting
