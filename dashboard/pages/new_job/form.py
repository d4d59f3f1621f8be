"""The form, beside the manifest that it makes."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.middleware import HtmxDetails

from dashboard.pages.new_job import base, fields, manifest_page, timing
from jobs.actions import Actor, Submission, rerun
from jobs.actions.base import Result, outcome_of
from jobs.actions.drafts import with_suffix
from jobs.actions.reading import documents_in
from jobs.actions.scheduling import ScheduleSubmission
from jobs.browse import starters
from jobs.describe.description import Description, is_description
from jobs.describe.frameworks import FRAMEWORKS, ROLE_LABELS
from jobs.describe.importers import Imported
from jobs.describe.offer import Offer
from jobs.formats import manifests
from jobs.formats.objects import Json
from jobs.formats.typed import validated
from jobs.kinds import copies
from jobs.kinds.base import MAX_RETRIES
from jobs.kinds.priorities import POD_PRIORITY_CLASS
from jobs.models import Access, Cluster, Job, PriorityClass, Queue, Schedule
from jobs.models.access import ALL_NAMESPACES
from jobs.queues import kueue
from jobs.schedules.kinds import RUN_SUFFIX

_NO_IMAGE_YET = "your-image"


@base.for_members
@base.in_one_cluster
def form(request: HttpRequest, actor: Actor) -> HttpResponse:
    earlier = base.earlier_of(request, actor)
    if request.method == "POST":
        return _posted(request, actor, earlier)
    stored = _stored(request, actor.access, earlier)
    if stored is None:
        return page(request, actor.access, _usual(actor.access))
    if not is_description(stored):
        return redirect(f"{reverse('new-job-yaml')}?{request.GET.urlencode()}")
    return page(request, actor.access, fields.values_of(validated(Description, stored)), {"earlier": earlier})


def from_import(request: HttpRequest, access: Access, imported: Imported) -> HttpResponse:
    given = fields.values_of(imported.description)
    return page(request, access, starters.usual_place(access) | given, {"imported": imported})


def page(
    request: HttpRequest,
    access: Access,
    values: Mapping[str, str],
    extra: Json | None = None,
    status: int = 200,
) -> HttpResponse:
    offer = starters.offer(access)
    parts, choices = fields.parts_for(values, offer), _choices(access, offer)
    inputs = {}
    for name, each in fields.INPUTS.items():
        value, options = values.get(name, ""), choices.get(name)
        if options is not None and value not in options:
            options = {value: value, **options}  # So that it is refused by name, and not silently changed.
        inputs[name.replace(".", "_")] = {"name": name, "input": each, "value": value, "options": options}
    roles = [
        {
            "part": f"roles.{role}",
            "label": label,
            "columns": [inputs[f"roles_{role}_{name}"] for name in fields.ROLE_COLUMNS],
            "details": (details := [inputs[f"roles_{role}_{name}"] for name in fields.ROLE_DETAILS]),
            "has_details": any(each["value"] for each in details),
        }
        for role, label in ROLE_LABELS.items()
    ]
    context = {
        **base.shared_context(request, access),
        "f": inputs,
        "roles": roles,
        "parts": parts,
        "unused": _unused(offer),
        "kinds": {
            t.kind.label: f"kind.{t.kind.key}" for each in offer.frameworks() for t in offer.targets(each)
        },
        "namespaces": starters.namespaces(access),
        "queues": sorted(
            set(Queue.objects.visible_to(access).exclude(namespace="").values_list("name", flat=True))
            | offer.pod_queues.keys()
        ),
        "runtimes": sorted({each.name for each in offer.runtimes}),
        **timing.context(request, (extra or {}).get("earlier")),
        "filled": {name.partition(".")[0] for name, value in values.items() if value},
    }
    return render(request, "new_job/form.html", context | (extra or {}), status=status)


def _posted(request: HttpRequest, actor: Actor, earlier: Job | Schedule | None) -> HttpResponse:
    values, offer = {name: request.POST.get(name, "") for name in fields.INPUTS}, starters.offer(actor.access)
    submission, parts = base.submission_of(request, {}, "", earlier), fields.parts_for(values, offer)
    is_check = request.POST.get("intent") in ("check", "yaml")

    def attempt() -> Result:
        data = submission.source = fields.read(values, offer)
        has_image = "runtime" in parts or any(role.get("image") for role in data.get("roles", {}).values())
        if is_check and not has_image:
            data.setdefault("image", _NO_IMAGE_YET)  # So that there is a manifest to see from the start.
        return base.carry_out(request, actor, submission)

    result = outcome_of(attempt)
    if response := base.onward(request, submission, result):
        return response
    manifest = submission.drafts[0].manifest if submission.drafts and submission.drafts[0].is_built else {}
    if "name" in manifest.get("metadata", ()) and request.POST.get("intent") == "yaml":
        written = rerun.as_written(manifest, Cluster.objects.get(id=actor.access.cluster_id))
        written["metadata"]["name"] = written["metadata"]["name"].removesuffix(RUN_SUFFIX)
        return manifest_page.page(
            request, actor.access, Submission(manifests.dump(written)), {"earlier": earlier}
        )
    if isinstance(submission, ScheduleSubmission) and submission.manifest:
        manifest = copies.without_server_fields(submission.manifest)
    if manifest and not values["name"].strip():
        # Or the name would change at every keystroke.
        manifest["metadata"] = {"generateName": f"{values['framework']}-", **manifest["metadata"]}
        manifest["metadata"].pop("name", None)
    context = base.feedback(submission, result, earlier) | {
        "problems": list(map(fields.at_input, result.problems)),
        "manifest": manifests.dump(manifest) if manifest else "",
        "needs_image": isinstance(submission.source, dict)
        and submission.source.get("image") == _NO_IMAGE_YET,
        "parts": parts,
    }
    if HtmxDetails(request):
        # A check that finds something has still worked, and it runs at every pause in typing.
        return render(request, "new_job/preview.html", context, status=200 if is_check else result.status)
    return page(request, actor.access, values, context, result.status)


def _stored(request: HttpRequest, access: Access, earlier: Job | Schedule | None) -> Any:
    """What to start from, under a name that is free. None for a blank form."""
    if earlier:
        stored = rerun.description_of(earlier)
        return stored and stored | {"name": base.name_after(request, earlier), "namespace": earlier.namespace}
    if not (template := base.template_to_use(request, access)):
        return None
    first, *others = documents_in(template.source)
    if others or not is_description(first.value):
        return {}
    stem = f"{first.value.get('name') or first.value['framework']}"[:40]
    return first.value | {"name": with_suffix(f"{stem}-"), "namespace": template.namespace}


def _usual(access: Access) -> dict[str, str]:
    framework = next(iter(starters.offer(access).frameworks()), "")
    return {"framework": framework, **starters.usual_place(access), **fields.usual_counts()}


def _unused(offer: Offer) -> set[str]:
    """Inputs of no use in this cluster. They are only hidden, as a draft from another may fill them."""
    used = {"queue": offer.has_queues or offer.pod_queues, "scheduling.strategy": offer.nodes.strategies}
    return {name for name, is_used in used.items() if not is_used}


def _choices(access: Access, offer: Offer) -> dict[str, dict[str, str]]:
    # The namespace is not chosen yet. A superuser may have no grant to name one.
    highest = max(map(access.highest_priority, {ALL_NAMESPACES, *(each.namespace for each in access.rights)}))
    visible = PriorityClass.objects.visible_to(access).for_jobs().order_by("value")
    usable = [each for each in visible if each.value <= highest]

    def of(source: str) -> dict[str, str]:
        named = {each.name: f"{each.name} ({each.value:,})" for each in usable if each.source == source}
        return {"": "Default"} | named

    installed: dict[str, str] = {each: FRAMEWORKS[each].label for each in offer.frameworks()}
    # Choosing one of these brings the reason: which kinds would run it.
    missing: dict[str, str] = {
        each: f"{rules.label} (not installed)" for each, rules in FRAMEWORKS.items() if each not in installed
    }
    return {
        "framework": installed | missing,
        "priority_class": of(kueue.PRIORITY_CLASS.key),
        "pod_priority_class": of(POD_PRIORITY_CLASS.key),
        "scheduling.strategy": {"": "Any node"}
        | {s: s.replace("_", " ").capitalize() for s in offer.nodes.strategies},
        "gang.style": {"": "Fail the job (Hard)", "Soft": "Start the pods one by one (Soft)"},
        "scheduling.on_failure": {
            "": f"Retry it, {MAX_RETRIES} times in all",
            "restart_job_on_worker_restart": f"Restart every pod, {MAX_RETRIES} times",
            "disable_retries": "Fail the job",
        },
    }
