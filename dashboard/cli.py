"""The `runyard` command."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    # Not setdefault: a shell set up for another Django project must not redirect this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.settings"
    try:
        import dashboard.settings  # noqa: F401  Django would hide the cause behind "unknown command".
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    execute_from_command_line()
