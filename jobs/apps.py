from django.apps import AppConfig

from jobs import database


class JobsConfig(AppConfig):
    name = "jobs"
    verbose_name = "Jobs and cluster"

    def ready(self) -> None:
        if database.is_shared():
            database.accept_nul()
