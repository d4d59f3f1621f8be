"""Runyard's real commands as child processes, and pages open on them."""

import json
import os
import re
import secrets
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import urllib3
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.server import Server
from tests.servers import free_port
from tests.support import ROOT, eventually

PASSWORD, METRICS_TOKEN = "$tarts with a dollar", "a-token-for-prometheus"


class Process(Server):
    def __init__(self, site, command, *arguments, **variables):
        port = free_port()
        self.log = site.directory / f"{command}-{port}.log"
        with self.log.open("w") as output:
            line = [sys.executable, "manage.py", command, "--port", str(port), *arguments]
            self.child = subprocess.Popen(
                line, cwd=ROOT, env=site.env | variables, stdout=output, stderr=output
            )
        super().__init__(self.child.pid, f"http://127.0.0.1:{port}")

    def wait_until_ready(self):
        def is_ready():
            assert self.child.poll() is None, self.log.read_text()
            try:
                return "is at" in self.log.read_text() and self.request("/readyz").status == 200
            except urllib3.exceptions.HTTPError:
                return False

        eventually(is_ready, seconds=90)
        return self

    def metric(self, name):
        try:
            said = self.request("/metrics", Authorization=f"Bearer {METRICS_TOKEN}").data.decode()
        except urllib3.exceptions.HTTPError:
            return None
        return sum(map(float, re.findall(rf"^{re.escape(name)}\S* (\S+)$", said, re.MULTILINE)))

    def stop(self, how=signal.SIGTERM):
        self.child.send_signal(how)
        return self.child.wait(30)


class Site:
    def __init__(self, directory, kubeconfig, database_url="", redis_url=""):
        self.directory, self._database_url, self.processes = directory, database_url, []
        self.env = os.environ | {
            "KUBECONFIG": str(kubeconfig),
            "RUNYARD_DATA_DIR": str(directory / "data"),
            "RUNYARD_DATABASE_URL": database_url,
            "RUNYARD_REDIS_URL": redis_url,
            "RUNYARD_SECRET_KEY": secrets.token_urlsafe(50),
            "RUNYARD_ADMIN_PASSWORD": PASSWORD,
            "RUNYARD_METRICS_TOKEN": METRICS_TOKEN,
            "RUNYARD_LOG_FORMAT": "json",
        }

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.processes:
            process.stop(signal.SIGKILL)

    def start(self, *arguments, **variables):
        self.processes.append(Process(self, *arguments, **variables))
        return self.processes[-1]

    def command(self, *arguments, **variables):
        line = [sys.executable, "manage.py", *arguments]
        return subprocess.run(
            line, cwd=ROOT, env=self.env | variables, capture_output=True, text=True, timeout=120
        )

    def connect(self):
        if self._database_url:
            return psycopg.connect(self._database_url)
        return sqlite3.connect(self.directory / "data" / "runyard.sqlite3", timeout=20)

    def ask(self, sql):
        with closing(self.connect()) as connection:
            return connection.execute(sql).fetchall()


def socket_to(server, **options):
    address = f"ws{server.url.removeprefix('http')}/live/"
    return connect(
        address, origin=server.url, additional_headers={"Cookie": server.cookie}, proxy=None, **options
    )


class OpenPage:
    """Applies updates as the browser does, and connects again as it does."""

    def __init__(self, server, url):
        self._server, self._url, self._html, self._order = server, url, {}, []
        self._open()

    def _open(self):
        self.socket = socket_to(self._server, ping_interval=None, max_size=None).__enter__()
        self.socket.send(json.dumps({"url": self._url}))

    def rows(self):
        """The UID and the state of each."""
        try:
            while True:
                update = json.loads(self.socket.recv(0.05))
                self._html |= {re.search(r'id="([^"]+)"', each)[1]: each for each in update.get("html", ())}
                self._order = update["rows"].split() if "rows" in update else self._order
        except TimeoutError:
            shown = [self._html[row] for row in self._order]
            return {
                re.search(r"/jobs/([\w-]+)/", row)[1]: re.search(r'class="state \w+">(\w+)', row)[1]
                for row in shown
            }
        except ConnectionClosed:
            self._open()
            return None
