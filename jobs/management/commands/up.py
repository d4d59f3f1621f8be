import fcntl
import gc
import secrets
import signal
import socket
import sys
from contextlib import ExitStack, suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, CommandParser

from jobs.cluster import Client, Credentials, CredentialsError
from jobs.controllers import Controllers
from jobs.management.base import migrate
from jobs.mirror import Mirror
from sandbox import PLATFORM, Sandbox, SandboxError

_EVERYWHERE = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Mirrors a cluster and serves the dashboard. With no kubeconfig, it starts a local sandbox."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--sandbox", action="store_true", help="use the sandbox even if there is a cluster"
        )
        parser.add_argument("--kubeconfig", default="", metavar="FILE")
        parser.add_argument("--context", default="")
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["sandbox"] and (options["kubeconfig"] or options["context"]):
            raise CommandError("--sandbox cannot be combined with --kubeconfig or --context.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # By default a busy mirror thread keeps the event loop waiting for 5 ms at each step.
        sys.setswitchinterval(0.001)
        gc.set_threshold(20_000)  # At the default of 700, reading one long line sets off many collections.
        with suppress(KeyboardInterrupt), ExitStack() as running:
            self._claim_data_dir(running)
            listener = running.enter_context(_listen(options["host"], options["port"]))
            settings.PUBLIC_URL = settings.PUBLIC_URL or _address(listener, options["host"])
            migrate()
            try:
                client, simulated = self._connect(options, running)
            except (CredentialsError, SandboxError) as error:
                raise CommandError(str(error)) from error
            running.enter_context(Mirror(client, simulated=simulated, platform=PLATFORM if simulated else ""))
            running.enter_context(Controllers())
            self._serve(listener, options["host"])

    def _say(self, message: str) -> None:
        self.stdout.write(message)
        self.stdout.flush()

    def _claim_data_dir(self, running: ExitStack) -> None:
        lock = running.enter_context((settings.DATA_DIR / "up.lock").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(
                f"Runyard is already running on {settings.DATA_DIR}. Stop it, or change RUNYARD_DATA_DIR."
            ) from None

    def _connect(self, options: dict[str, Any], running: ExitStack) -> tuple[Client, bool]:
        if not options["sandbox"]:
            if credentials := Credentials.find(options["kubeconfig"], options["context"]):
                client = Client(credentials)
                self._say(f"Cluster: {client.url}, with {credentials}.")
                return client, False
            self._say("No kubeconfig was found, so Runyard starts its sandbox.")
        sandbox = running.enter_context(Sandbox(settings.DATA_DIR / "sandbox", progress=self._say))
        self._say(
            "Cluster: the sandbox. Its control plane is real; nodes, Kueue and operators are simulated."
        )
        self._say(f"For kubectl: export KUBECONFIG={sandbox.kubeconfig}")
        return sandbox.client, True

    def _serve(self, listener: socket.socket, host: str) -> None:
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, _name(host)]
        config = uvicorn.Config(
            ":".join(settings.ASGI_APPLICATION.rsplit(".", 1)),
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            ws_max_size=64 * 1024,
            ws_per_message_deflate=False,  # It would compress each shared message once for every viewer.
            timeout_graceful_shutdown=3,
        )
        config.load()
        listener.listen()
        self._say(f"\nRunyard is at {_address(listener, host)}/")
        if host in _EVERYWHERE:
            self._say("To reach it by another name, list that in RUNYARD_ALLOWED_HOSTS.")
        self._say(_way_to_sign_in())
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
    if superuser := User.objects.filter(is_superuser=True).order_by("id").first():
        return f"Forgotten password? Run: {sys.executable} {sys.argv[0]} changepassword {superuser}"
    if User.objects.filter(username="admin").exists():
        return f"There is no superuser. Run: {sys.executable} {sys.argv[0]} createsuperuser"
    password = secrets.token_urlsafe(12)
    User.objects.create_superuser("admin", password=password)
    return f"Sign in as admin with the password {password}\nIt is shown only this once."
