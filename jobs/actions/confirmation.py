"""An action that a person is about to confirm, on a page or in the admin."""

from collections.abc import Sequence

from django.http import HttpRequest

from jobs.actions.base import Action, Actor, Result, Subject
from jobs.actions.once import Once, key_for_form
from jobs.actions.runner import run
from jobs.models import Outcome


class Confirmation[Target: Subject]:
    def __init__(
        self,
        action: type[Action[Target]],
        actor: Actor,
        targets: Sequence[Target],
        request: HttpRequest,
        *,
        confirmed: bool,
    ) -> None:
        self.key, self.access = key_for_form(request), actor.access
        self._action, self._actor = action, actor.keyed(Once.of(actor.user.pk, self.key, action.name))
        self.name, self.consequence, self.destructive = action.name, action.consequence, action.destructive
        self.targets = targets
        self.form = action.form(actor.access, targets, request.POST if confirmed else None)

    @property
    def title(self) -> str:
        first = self.targets[0]
        subject = (
            first.name if len(self.targets) == 1 else f"{len(self.targets)} {first._meta.verbose_name_plural}"
        )
        return f"{self._action.label}{self._action.preposition} {subject}"

    @property
    def button(self) -> str:
        noun = (
            self.targets[0]._meta.verbose_name
            if len(self.targets) == 1
            else self.targets[0]._meta.verbose_name_plural
        )
        return self._action.label if self._action.preposition else f"{self._action.label} {noun}"

    def forecast(self) -> list[tuple[Target, str, str]]:
        """Each target, with why the action is not expected to apply to it, and any caution."""
        access = self._actor.access
        return [
            (
                each,
                self._action.why_not_allowed(access, each) or self._action.why_not(each),
                self._action.caution(access, each),
            )
            for each in self.targets
        ]

    @property
    def preview(self) -> str:
        first, *others = self.targets
        return (
            ""
            if others or self._action.why_not_allowed(self._actor.access, first)
            else self._action.preview(first)
        )

    def to_retry(self, results: list[tuple[Target, Result]]) -> list[Target]:
        """Those that may have been created. Under the same key, asking again is safe."""
        return [
            each for each, result in results if self._action.creates and result.outcome == Outcome.UNKNOWN
        ]

    def carry_out(self) -> list[tuple[Target, Result]]:
        results = run(self._action(self.form.cleaned_data), self._actor, self.targets)
        return list(zip(self.targets, results, strict=True))
