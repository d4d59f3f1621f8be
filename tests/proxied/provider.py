"""Glewlwyd, a real OIDC provider, as Debian and Ubuntu package it."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import requests

from tests.proxied.programs import free_port, key_pair, program, running

SECRET, PASSWORD = "the-secret-of-the-client", "password"
SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
CONFIG = """
port=%(port)d
bind_address="127.0.0.1"
external_url="%(url)s"
login_url="login.html"
api_prefix="api"
static_files_path="%(directory)s/pages/"
static_files_mime_types=({extension=".html" mime_type="text/html"})
log_mode="console"
log_level="WARNING"
cookie_secure=0
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
user_middleware_module_path="%(directory)s/none"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
hash_algorithm="SHA512"
database={type="sqlite3" path="%(directory)s/provider.db"}
"""


def visitor():
    session = requests.Session()
    session.trust_env = False
    return session


class Provider:
    def __init__(self, url):
        self.url, self.issuer, self._admin = url, f"{url}/api/oidc", visitor()
        self._call("POST", "auth/", {"username": "admin", "password": PASSWORD})

    def _call(self, method, path, body):
        answer = self._admin.request(method, f"{self.url}/api/{path}", json=body)
        assert answer.ok, answer.text

    def set_up(self, directory, callback):
        key_pair(directory, "signing")
        claims = [{"name": name, "user-property": name, "mandatory": True} for name in PROPERTIES]
        parameters = {
            "iss": self.issuer,
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": (directory / "signing.key").read_text(),
            "cert": (directory / "signing.crt").read_text(),
            "auth-type-code-enabled": True,
            "access-token-duration": 3600,
            "refresh-token-duration": 3600,
            "code-duration": 600,
            "pkce-allowed": True,
            "pkce-required": True,
            "subject-type": "public",
            "allowed-scope": ["openid"],
            "email-claim": "mandatory",
            "claims": claims,
        }
        self._call("POST", "mod/plugin/", {"module": "oidc", "name": "oidc", "parameters": parameters})
        client = {
            "client_id": "runyard",
            "confidential": True,
            "client_secret": SECRET,
            "redirect_uri": [callback],
            "authorization_type": ["code"],
            "token_endpoint_auth_method": ["client_secret_post", "client_secret_basic"],
            "scope": [],
        }
        self._call("POST", "client/", client)

    def add(self, name, **claims):
        self._call("POST", "user/", _person(name, claims) | {"password": PASSWORD})

    def change(self, name, **claims):
        self._call("PUT", f"user/{name}", _person(name, claims))

    def sign_in(self, send, name, login_page):
        """Makes the calls of the provider's own page, and returns where that would go next."""
        send("POST", f"{self.url}/api/auth/", {"username": name, "password": PASSWORD})
        send("PUT", f"{self.url}/api/auth/grant/runyard/", {"scope": "openid"})
        return parse_qs(urlsplit(login_page).query)["callback_url"][0] + "&g_continue"


PROPERTIES = {"groups": {"multiple": True}, "preferred_username": {"multiple": False}}


def _person(name, claims):
    return {"username": name, "scope": ["openid", "g_profile"], "preferred_username": name, **claims}


@contextmanager
def glewlwyd(directory, callback):
    command, port = [program("glewlwyd"), "--config-file", directory / "provider.conf"], free_port()
    url = f"http://localhost:{port}"  # Not Runyard's host, so that cookies cross sites as they really do.
    (directory / "provider.conf").write_text(CONFIG % {"port": port, "url": url, "directory": directory})
    (directory / "pages").mkdir()
    (directory / "none").mkdir()
    (directory / "pages/login.html").write_text("<title>The provider</title>")
    formats = {name: {"read": True, "write": True, **each} for name, each in PROPERTIES.items()}
    users = {"use-glewlwyd-connection": True, "pbkdf2-iterations": 1000, "data-format": formats}
    with closing(sqlite3.connect(directory / "provider.db")) as database, database:
        database.executescript(f"PRAGMA synchronous=OFF; {SCHEMA.read_text()}")
        database.execute("UPDATE g_user_module_instance SET gumi_parameters = ?", [json.dumps(users)])
    with running(command, port, directory / "provider.log"):
        provider = Provider(url)
        provider.set_up(directory, callback)
        yield provider
