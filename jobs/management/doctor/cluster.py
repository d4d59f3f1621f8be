"""Which kinds one cluster serves, and which rights we lack there."""

from collections.abc import Iterator
from itertools import groupby

from django.conf import settings

from jobs.cluster import Client, ClusterError, Credentials, CredentialsError, access, crons
from jobs.cluster.discovery import Catalogue, discover
from jobs.kinds.facts import ApiKind
from jobs.management.doctor.findings import Finding, Level
from jobs.management.doctor.rights import Need, needs
from jobs.mirror.sources import KINDS
from jobs.schedules.crd import Runner


def examine(credentials: Credentials, servers: set[str]) -> Iterator[Finding]:
    """`servers` gathers the addresses examined so far."""
    wanted = needs(all_namespaces=not settings.NAMESPACES, read_only=settings.READ_ONLY)
    try:
        client = Client(credentials)
        if client.url in servers:
            yield Finding(Level.PROBLEM, "An earlier context names the same server.")
        servers.add(client.url)
        catalogue = discover(client, {need.kind.group for need in wanted})
        yield Finding(Level.OK, f"{client.url} answers.")
        yield from _kinds(catalogue)
        arising = [need for need in wanted if not need.only_with or any(map(catalogue.find, need.only_with))]
        yield from _rights(client, arising)
        yield from _cron(crons.runner(client))
    except (CredentialsError, ClusterError) as error:
        yield Finding(Level.PROBLEM, f"Cannot examine it: {error}")


def _kinds(catalogue: Catalogue) -> Iterator[Finding]:
    found, absent = [], []
    for key, kind in sorted(KINDS.items()):
        if resource := catalogue.find(kind):
            found.append(f"{key} ({resource.version})")
        elif served := _versions(catalogue, kind):
            known = " or ".join(kind.versions)
            yield Finding(Level.WARNING, f"{key} is served at {served}, and Runyard reads only {known}.")
        elif kind.group not in catalogue.unknown_groups:
            absent.append(key)
    yield Finding(Level.OK, f"Found: {', '.join(found)}.")
    if absent:
        yield Finding(Level.NOTE, f"Not installed: {', '.join(absent)}.")
    for group in sorted(catalogue.unknown_groups):
        yield Finding(Level.WARNING, f"The API group {group} does not answer.")


def _versions(catalogue: Catalogue, kind: ApiKind) -> str:
    return ", ".join(r.version for r in catalogue.resources if (r.group, r.kind) == (kind.group, kind.kind))


def _rights(client: Client, wanted: list[Need]) -> Iterator[Finding]:
    namespaces = settings.NAMESPACES
    denied = access.denied(client, [right for need in wanted for right in need.rights(namespaces)])
    for need in wanted:
        level = Level.WARNING if need.optional else Level.PROBLEM
        lacking = (right for right in need.rights(namespaces) if right in denied)
        for target, rights in groupby(lacking, lambda right: right.target):
            verbs = ", ".join(right.verb for right in rights)
            yield Finding(level, f"May not {verbs} {target}: needed to {need.purpose}.")
    if not denied:
        what = "read" if settings.READ_ONLY else "read and act"
        yield Finding(Level.OK, f"Has every right to {what} in {', '.join(namespaces) or 'all namespaces'}.")


def _cron(runner: Runner) -> Iterator[Finding]:
    if runner is Runner.NONE and not settings.READ_ONLY:
        yield Finding(Level.NOTE, "Only plain jobs can be scheduled until `runyard install_cron` is run.")
    elif runner is Runner.RUNYARD and settings.READ_ONLY:
        yield Finding(Level.NOTE, "The Crons here are Runyard's to run, which a read-only one does not do.")
    elif runner not in (Runner.NONE, Runner.UNKNOWN):
        yield Finding(Level.OK, f"Crons are run by {runner}.")
