from io import StringIO

from django.core.management import CommandError, call_command


def doctor(*arguments):
    """Its exit code, and all that it printed."""
    output = StringIO()
    try:
        call_command("doctor", *map(str, arguments), stdout=output)
    except CommandError as error:
        return error.returncode, output.getvalue() + str(error)
    return 0, output.getvalue()
