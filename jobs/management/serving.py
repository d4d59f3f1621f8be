"""What `up`, `web` and `mirror` share."""

import logging
import secrets
import signal
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, ClassVar

import uvicorn
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import IntegrityError, connection

from jobs import database, metrics
from jobs.cluster import Client, CredentialsError
from jobs.controllers import Controllers
from jobs.management import tuning
from jobs.management.base import add_cluster_arguments, claim_data_dir, find_credentials, migrate
from jobs.management.membership import Membership
from jobs.mirror import Link, mirroring

log = logging.getLogger(__name__)
log.setLevel(logging.INFO)

_EVERYWHERE = ("0.0.0.0", "::")


class Serving(BaseCommand):
    name: ClassVar[str]
    mirrors: ClassVar[bool] = True
    serves_pages: ClassVar[bool] = True
    platform = ""  # Of a simulated cluster.

    def add_arguments(self, parser: CommandParser) -> None:
        add_cluster_arguments(parser)
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, **options: Any) -> None:
        if not (self.mirrors and self.serves_pages) and not (database.is_shared() and settings.REDIS_URL):
            raise CommandError(
                f"`{self.name}` is one of several processes, which need RUNYARD_DATABASE_URL and "
                "RUNYARD_REDIS_URL so as not to lose updates. For a single process, use `up`."
            )
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        tuning.before_threads_start()
        with suppress(KeyboardInterrupt), ExitStack() as running:
            if not database.is_shared():
                running.enter_context(claim_data_dir())
            listener = running.enter_context(_listen(options["host"], options["port"]))
            settings.PUBLIC_URL = settings.PUBLIC_URL or _address(listener, options["host"])
            migrate()
            tuning.after_migrating()
            try:
                clients = self.connect(options, running)
            except CredentialsError as error:
                raise CommandError(str(error)) from error
            self._take_part(clients, running)
            self._serve(listener, options["host"])

    def say(self, message: str) -> None:
        if settings.LOG_FORMAT == "json":
            return log.info("%s", message.strip())
        self.stdout.write(message)
        return self.stdout.flush()

    def connect(self, options: dict[str, Any], running: ExitStack) -> list[Client]:
        clients = [Client(each, before_request=database.release) for each in find_credentials(options)]
        if not clients:
            return self.without_cluster(running)
        if len({client.url for client in clients}) < len(clients):
            raise CommandError("Two of these contexts name the same server, which would be mirrored twice.")
        for client in clients:
            self.say(f"Cluster: {client.url}, with {client.credentials}.")
        return clients

    def without_cluster(self, running: ExitStack) -> list[Client]:
        raise CommandError("No kubeconfig was found, and this is not a pod with a service account.")

    def _take_part(self, clients: Sequence[Client], running: ExitStack) -> None:
        if not database.is_shared():
            return running.enter_context(self._leading(clients))
        running.enter_context(
            Membership(
                self.name,
                partial(self._leading, clients) if self.mirrors else None,
                serves_pages=self.serves_pages,
            )
        )
        for client in clients if self.serves_pages else ():
            running.enter_context(Link(client))
        return None

    @contextmanager
    def _leading(self, clients: Sequence[Client]) -> Iterator[None]:
        with metrics.LEADER.track_inprogress(), Controllers(), mirroring(clients, self.platform):
            yield

    def _serve(self, listener: socket.socket, host: str) -> None:
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, _name(host)]
        application = settings.ASGI_APPLICATION if self.serves_pages else settings.PROBES_APPLICATION
        config = uvicorn.Config(
            ":".join(application.rsplit(".", 1)),
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="auto" if self.serves_pages else "none",
            ws_max_size=64 * 1024,
            ws_per_message_deflate=False,  # It would compress each shared message once for every viewer.
            timeout_graceful_shutdown=3,
        )
        config.load()
        tuning.after_loading()
        listener.listen()
        self.say(f"\nRunyard is at {_address(listener, host)}{settings.PATH_PREFIX}/")
        if self.serves_pages:
            if host in _EVERYWHERE:
                self.say("To reach it by another name, set RUNYARD_PUBLIC_URL.")
            self.say(_way_to_sign_in())
        connection.close()
        uvicorn.Server(config).run([listener])


def _name(host: str) -> str:
    return "localhost" if host in _EVERYWHERE else f"[{host}]" if ":" in host else host


def _address(listener: socket.socket, host: str) -> str:
    return f"http://{_name(host)}:{listener.getsockname()[1]}"


def _listen(host: str, port: int) -> socket.socket:
    """Binds before anything slow starts, so that a taken port is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except (OSError, OverflowError) as error:
        listener.close()
        raise CommandError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host."
        ) from error
    return listener


def _way_to_sign_in() -> str:
    run = f"Run: {sys.executable} {sys.argv[0]}"
    if superuser := User.objects.filter(is_superuser=True).order_by("id").first():
        return f"Forgotten password? {run} changepassword {superuser}"
    password = settings.ADMIN_PASSWORD or secrets.token_urlsafe(12)
    try:
        User.objects.create_superuser("admin", password=password)
    except IntegrityError:  # Someone else has the name, or another process has just been here.
        return f"Need a superuser with a password? {run} createsuperuser"
    if settings.ADMIN_PASSWORD:
        return "Sign in as admin with the password in RUNYARD_ADMIN_PASSWORD."
    if settings.LOG_FORMAT == "json":  # Such logs are collected, and must hold no secret.
        return f"Give admin a password. {run} changepassword admin"
    return f"Sign in as admin with the password {password}\nIt is shown only this once."
