from django.urls import path

from dashboard.pages.compare import compare

urlpatterns = [path("compare/", compare, name="compare")]
