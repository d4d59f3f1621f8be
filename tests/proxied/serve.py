"""Runyard with three jobs and no cluster. It has a process to itself, because settings are read once."""

import sys

import django
import uvicorn
from django.conf import settings
from django.core.management import call_command


def seed():
    from django.contrib.auth.models import Group, User

    from jobs.models import Grant
    from tests import builders as make
    from tests.conftest import Feed

    User.objects.create_superuser("admin", "admin@example.org", "a local password")
    Grant.objects.create(group=Group.objects.create(name="speech-team"), role="member", namespace="speech")
    jobs = [make.stored(make.job(name)) for name in ("first", "second", "third")]
    Feed()(*jobs, *(make.pod(job, f"pod-{n}", "Running") for n, job in enumerate(jobs)))


if __name__ == "__main__":
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    django.setup()
    call_command("migrate", verbosity=0)
    seed()
    uvicorn.run(
        "dashboard.asgi:application",
        port=int(sys.argv[1]),
        lifespan="on",
        log_config=None,
        proxy_headers=False,
    )
