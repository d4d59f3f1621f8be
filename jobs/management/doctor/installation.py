"""Whether the settings make sense, and the servers that they name answer."""

import os
import shutil
from collections.abc import Iterator
from urllib.parse import urlsplit

import psycopg
import redis
import requests
from django.conf import settings
from django.contrib.auth.models import User
from django.core import checks
from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models.functions import Now

from jobs import database
from jobs.formats.objects import text
from jobs.management.doctor.findings import Finding, Level
from jobs.models import Lease

_LITTLE_SPACE = 500 * 1024 * 1024
_PATIENCE_SECONDS = 5


def examine() -> Iterator[Finding]:
    for check in (_data_dir, _database, _redis, _public_url, _provider, _django):
        yield from check()


def _data_dir() -> Iterator[Finding]:
    directory = settings.DATA_DIR
    if not os.access(directory, os.W_OK):
        yield Finding(Level.PROBLEM, f"Cannot write to {directory} (RUNYARD_DATA_DIR).")
    elif (free := shutil.disk_usage(directory).free) < _LITTLE_SPACE:
        yield Finding(Level.WARNING, f"Only {free // 2**20} MiB are free in {directory}.")
    else:
        yield Finding(Level.OK, f"{directory} is writable.")


def _database() -> Iterator[Finding]:
    name = f"The {connection.display_name} database"
    try:
        if database.is_shared():
            # Not through the pool, which would hide the cause behind a timeout.
            psycopg.connect(**connection.get_connection_params()).close()
        executor = MigrationExecutor(connection)
        loader = executor.loader
        applied = set(loader.applied_migrations)
        if not applied:
            yield Finding(Level.WARNING, f"{name} answers, and is empty. The first start sets it up.")
        elif any(app in loader.migrated_apps for app, _ in applied - loader.disk_migrations.keys()):
            yield Finding(Level.PROBLEM, f"{name} was migrated by a newer Runyard than this one.")
        elif executor.migration_plan(loader.graph.leaf_nodes()):
            yield Finding(Level.PROBLEM, f"{name} lacks migrations. Run `runyard migrate`.")
        else:
            yield Finding(Level.OK, f"{name} answers, and is migrated.")
            yield from _contents()
    except (Error, psycopg.Error) as error:
        yield Finding(Level.PROBLEM, f"{name} cannot be used: {error}")


def _contents() -> Iterator[Finding]:
    if not User.objects.filter(is_superuser=True, is_active=True).exists():
        yield Finding(Level.WARNING, "No superuser is active. Run `runyard createsuperuser`.")
    if database.is_shared() and not Lease.objects.filter(renewed_at__gt=Now() - Lease.LASTS).exists():
        yield Finding(Level.WARNING, "No process is mirroring. Start `runyard mirror` or `runyard up`.")


def _redis() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        yield Finding(Level.NOTE, "There is no RUNYARD_REDIS_URL, so Runyard runs as one process.")
        return
    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_timeout=_PATIENCE_SECONDS, socket_connect_timeout=_PATIENCE_SECONDS
        ) as server:
            server.ping()
        yield Finding(Level.OK, "Redis answers.")
    except ValueError, TypeError:  # Their words can quote the password.
        yield Finding(Level.PROBLEM, "RUNYARD_REDIS_URL is not an address such as redis://host:6379/0.")
    except redis.RedisError as error:
        yield Finding(Level.PROBLEM, f"Redis cannot be used: {error}")


def _public_url() -> Iterator[Finding]:
    url = urlsplit(settings.PUBLIC_URL)
    if not settings.PUBLIC_URL:
        yield Finding(Level.NOTE, "There is no RUNYARD_PUBLIC_URL, which Runyard needs behind a proxy.")
    elif url.scheme != "https" and url.hostname not in ("localhost", "127.0.0.1", "::1"):
        yield Finding(Level.WARNING, "RUNYARD_PUBLIC_URL is not https, so passwords travel in the clear.")


def _provider() -> Iterator[Finding]:
    if not settings.OIDC:
        return
    issuer = settings.OIDC.issuer
    try:
        reply = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=_PATIENCE_SECONDS)
        reply.raise_for_status()
        named = text(reply.json(), "issuer")
    except requests.RequestException as error:
        yield Finding(Level.PROBLEM, f"The OIDC provider cannot be used: {error}")
        return
    if named.rstrip("/") == issuer:
        yield Finding(Level.OK, "The OIDC provider answers. Only a sign-in can try the client's secret.")
    else:
        yield Finding(Level.PROBLEM, f"RUNYARD_OIDC_ISSUER is {issuer}, but the provider says “{named}”.")


def _django() -> Iterator[Finding]:
    deployed = settings.PUBLIC_URL.startswith("https://")
    failed = [
        message
        for message in checks.run_checks(include_deployment_checks=deployed)
        if message.is_serious(checks.WARNING) and not message.is_silenced()
    ]
    for message in failed:
        yield Finding(Level.PROBLEM, f"{message.id}: {message.msg}")
    if not failed:
        yield Finding(Level.OK, f"Django's {'deployment ' if deployed else ''}checks pass.")
