from django.contrib.auth.decorators import login_required
from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from dashboard.api import audit, errors, jobs, queues, schedules, templates, usage

router = SimpleRouter()
router.register("jobs", jobs.Jobs, "api-job")
router.register("schedules", schedules.Schedules, "api-schedule")
router.register("queues", queues.Queues, "api-queue")
router.register("priority-classes", queues.PriorityClasses, "api-priority-class")
router.register("templates", templates.Templates, "api-template")
router.register("audit", audit.Audit, "api-audit")

docs = SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="api_docs.html")
urlpatterns = [
    *router.urls,
    path("usage/", usage.Usage.as_view(), name="api-usage"),
    path("schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("docs/", login_required(docs), name="api-docs"),
    re_path("", errors.NoSuchPath.as_view()),
]
