"""The product's settings, kept away from the user's data and clusters."""

import atexit
import contextlib
import importlib
import os
import shutil
import tempfile

_directory = tempfile.mkdtemp(prefix="runyard-tests-")
atexit.register(shutil.rmtree, _directory, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("RUNYARD_", "KUBERNETES_"))]:
    del os.environ[_name]
os.environ["RUNYARD_DATA_DIR"] = _directory
os.environ["KUBECONFIG"] = os.path.join(_directory, "no-kubeconfig")
if os.environ.get("TEST_DATABASE") == "postgresql":
    _own = importlib.import_module("tests.servers")  # Out of sight of mypy, which reads these settings.

    _servers = contextlib.ExitStack()
    atexit.register(_servers.close)
    os.environ["RUNYARD_DATABASE_URL"] = _servers.enter_context(_own.Postgres()).url()
    os.environ["RUNYARD_REDIS_URL"] = _servers.enter_context(_own.Redis()).url

from dashboard.settings import *  # noqa: E402, F403

if os.environ.pop("RUNYARD_DATABASE_URL", ""):  # Programs that tests start choose for themselves.
    del os.environ["RUNYARD_REDIS_URL"]
else:
    # A file, because the mirror and the server use it from threads of their own.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_directory, "test.sqlite3")}  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
