from django.conf import settings
from django.contrib import admin
from django.urls import include, path

from dashboard.pages import (
    act,
    cluster,
    compare,
    job,
    jobs,
    next_day,
    overview,
    queue,
    queues,
    schedule,
    schedules,
)
from dashboard.pages.new_job import form, manifest_page, sources
from dashboard.pages.usage.page import usage
from dashboard.proxy import under_prefix

admin.site.site_url = f"{settings.PATH_PREFIX}/"

pages = [
    path("", overview.OverviewPage.as_view(), name="overview"),
    path("jobs/", jobs.JobsPage.as_view(), name="jobs"),
    path("jobs/new/", form.form, name="new-job"),
    path("jobs/new/yaml/", manifest_page.editor, name="new-job-yaml"),
    path("jobs/new/import/", sources.import_job, name="import-job"),
    path("jobs/new/templates/", sources.list_templates, name="templates"),
    path("jobs/act/", act.on_jobs, name="act-on-jobs"),
    path("jobs/<str:uid>/", job.JobPage.as_view(), name="job"),
    path("", include("dashboard.logs.urls")),
    path("compare/", compare.compare, name="compare"),
    path("", include("dashboard.notifications.urls")),
    path("jobs/<str:uid>/manifest/", job.manifest, name="job-manifest"),
    path("queues/", queues.QueuesPage.as_view(), name="queues"),
    path("queues/act/", act.on_queues, name="act-on-queues"),
    path("queues/<path:uid>/", queue.QueuePage.as_view(), name="queue"),
    path("schedules/", schedules.SchedulesPage.as_view(), name="schedules"),
    path("schedules/act/", act.on_schedules, name="act-on-schedules"),
    path("schedules/next-day/", next_day.NextDayPage.as_view(), name="next-day"),
    path("schedules/<str:uid>/", schedule.SchedulePage.as_view(), name="schedule"),
    path("schedules/<str:uid>/manifest/", schedule.manifest, name="schedule-manifest"),
    path("usage/", usage, name="usage"),
    path("cluster/", cluster.ClusterPage.as_view(), name="cluster"),
    path("", include("dashboard.accounts.urls")),
    path("api/v1/", include("dashboard.api.urls")),
    path("admin/", admin.site.urls),
]
urlpatterns = [path("", include("dashboard.operations.urls")), *under_prefix(pages, include)]
