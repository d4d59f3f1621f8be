from django.urls import path

from dashboard.logs import download, views

# The socket has the page's address, so that `reverse` finds both.
LOG = "jobs/<str:uid>/log/"

urlpatterns = [
    path(LOG, views.log, name="job-log"),
    path(f"{LOG}download/", download.LogDownload.as_view(), name="job-log-download"),
]
