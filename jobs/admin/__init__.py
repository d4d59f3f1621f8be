"""Mirrored rows are read-only here, and change only through the same actions as everywhere else."""

from django.contrib import admin

from jobs.admin import guards, jobs, others, schedules

__all__ = ["jobs", "others", "schedules"]

admin.site.site_header = admin.site.site_title = "Runyard"
admin.site.index_title = "Administration"
guards.drop_shortcut(admin.site)
