from django.urls import path

from dashboard.logs import views

urlpatterns = [path("jobs/<str:uid>/log/", views.log, name="job-log")]
