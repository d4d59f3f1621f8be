"""Two ways to fill the form in: from another system's job, and from a team's template."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from dashboard.pages.new_job import base, form
from jobs.actions import Actor, templates
from jobs.browse import starters
from jobs.describe import importers
from jobs.formats.problems import BadInput
from jobs.models import JobTemplate


@base.for_members
@base.in_one_cluster
def import_job(request: HttpRequest, actor: Actor) -> HttpResponse:
    source, problems = request.POST.get("source", ""), []
    if request.method == "POST":
        try:
            source = base.uploaded(request) if request.FILES else source
            return form.from_import(
                request, actor.access, importers.convert(source, starters.offer(actor.access).nodes)
            )
        except BadInput as error:
            problems = [(each, "") for each in error.problems]
    context = {**base.shared_context(request, actor.access), "source": source, "problems": problems}
    return render(request, "new_job/import.html", context, status=400 if problems else 200)


@base.for_members
def list_templates(request: HttpRequest, actor: Actor) -> HttpResponse:
    if request.method == "POST":
        result = templates.delete(actor, base.template_numbered(request.POST.get("delete", ""), actor.access))
        messages.add_message(request, messages.SUCCESS if result.accepted else messages.ERROR, result.message)
        return redirect(request.get_full_path())
    access = actor.access.only(request.GET.get("cluster", ""))
    found = JobTemplate.objects.visible_to(access).defer("source").order_by("namespace", "name")
    rows = [(each, access.within(each.cluster_id).can_act(each.namespace, each.owner)) for each in found]
    return render(
        request,
        "new_job/templates.html",
        {"access": access, "templates": rows, "chosen_cluster": request.GET.get("cluster")},
    )
