"""The product's settings, kept away from the user's data and clusters."""

import atexit
import os
import shutil
import tempfile

_directory = tempfile.mkdtemp(prefix="runyard-tests-")
atexit.register(shutil.rmtree, _directory, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("RUNYARD_", "KUBERNETES_"))]:
    del os.environ[_name]
os.environ["RUNYARD_DATA_DIR"] = _directory
os.environ["KUBECONFIG"] = os.path.join(_directory, "no-kubeconfig")

from dashboard.settings import *  # noqa: E402, F403

# A file, because the mirror and the server use it from threads of their own.
DATABASES["default"]["TEST"] = {"NAME": os.path.join(_directory, "test.sqlite3")}  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
