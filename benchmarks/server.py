"""`runyard up` as a child process, used over HTTP as a browser would."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import urllib3
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Origin

_MANAGE = Path(__file__).parent.parent / "manage.py"


@dataclass
class Server:
    pid: int
    url: str
    env: Mapping[str, str] | None = None
    sync_seconds: float = 0
    pages_during_sync: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._pool = urllib3.PoolManager(retries=False)
        self._cookies: dict[str, str] = {}

    @property
    def cookie(self) -> str:
        return "; ".join(map("=".join, self._cookies.items()))

    def request(self, path: str, body: str | None = None, **headers: str) -> urllib3.BaseHTTPResponse:
        sent = {"Cookie": self.cookie, "X-CSRFToken": self._cookies.get("runyard_csrf", "")}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        response = self._pool.request("GET" if body is None else "POST", self.url + path, body, headers=sent)
        for header in response.headers.getlist("Set-Cookie"):
            name, _, value = header.partition(";")[0].partition("=")
            self._cookies[name] = value
        return response

    def socket(self) -> ClientConnection:
        address, headers = f"ws{self.url.removeprefix('http')}/live/", {"Cookie": self.cookie}
        return connect(address, origin=Origin(self.url), additional_headers=headers, proxy=None)

    def post_form(self, path: str, fields: dict[str, Any]) -> urllib3.BaseHTTPResponse:
        form = "application/x-www-form-urlencoded"
        return self.request(path, urlencode(fields), Content_Type=form, HX_Request="true")

    def sign_in(self, username: str, password: str) -> None:
        self.request("/login/")
        self.post_form("/login/", {"username": username, "password": password})

    def command(self, *arguments: str) -> str:
        line = [sys.executable, str(_MANAGE), *arguments]
        return subprocess.run(line, env=self.env, stdout=subprocess.PIPE, text=True, check=True).stdout

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


@contextmanager
def serving(kubeconfig: Path, env: Mapping[str, str]) -> Iterator[Server]:
    """Signed in, once the first sync is complete."""
    command = [sys.executable, str(_MANAGE), "up", "--port", "0", "--kubeconfig", str(kubeconfig)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (found := re.search(r"is at (\S+)/.*the password (\S+)", said, re.DOTALL)):
                if not (process.stdout and (line := process.stdout.readline())):
                    raise RuntimeError(f"Runyard did not start: {said}")
                said += line
            server, began = Server(process.pid, found[1], env), time.perf_counter()
            server.sign_in("admin", found[2])
            while server.request("/readyz").status != 200 or not server.pages_during_sync:
                asked = time.perf_counter()
                server.request("/jobs/")
                server.pages_during_sync.append(time.perf_counter() - asked)
                time.sleep(0.25)
            server.sync_seconds = time.perf_counter() - began
            yield server
        finally:
            process.terminate()
