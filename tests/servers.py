"""A PostgreSQL and a Redis of the tests' own, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis

from tests.support import eventually, missing


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    # Debian keeps PostgreSQL's off the PATH.
    found = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or shutil.which(name)
    return found or missing(f"{name} is not installed")


class Server:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.port, self.directory = free_port(), Path(tempfile.mkdtemp(prefix="runyard-server-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL will not run as root.
        if self._user:
            shutil.chown(self.directory, self._user)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        self.process = self._run(*self.command())
        eventually(self._is_up)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait(30)

    def _run(self, name, *arguments):
        with (self.directory / "log").open("a") as log:
            command = [program(name), *map(str, arguments)]
            return subprocess.Popen(command, cwd=self.directory, user=self._user, stdout=log, stderr=log)

    def _is_up(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()
        try:
            return self.answers()
        except psycopg.OperationalError, redis.ConnectionError:
            return False


class Postgres(Server):
    stop_signal = signal.SIGINT  # SIGTERM would wait for its clients.

    def url(self, database="postgres"):
        return f"postgresql://runyard@127.0.0.1:{self.port}/{database}"

    def command(self):
        if not (self.directory / "data").exists():
            self._run(
                "initdb", "data", "-U", "runyard", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
            ).wait()
        return "postgres", "-D", "data", "-F", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def ask(self, sql, *values, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql, values or None)
            return cursor.fetchall() if cursor.description else None

    def answers(self):
        return bool(self.ask("SELECT 1"))

    def create(self, database):
        self.ask(f"CREATE DATABASE {database}")
        return self.url(database)


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        return "redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""

    def answers(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()
