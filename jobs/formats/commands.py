"""Command lines as people type them, and as lists of arguments."""

import re
import shlex

_QUOTED = re.compile(r"'[^']*'" r'|"[^"$`\\]*"')
_CONTINUED = re.compile(r"""('[^']*'|"(?:[^"\\]|\\.)*")|\\\n\s*""")
_FOR_A_SHELL = re.compile(r"[$`|&;<>()*?~\n#]|^\w+=")


def split_command(line: str) -> list[str]:
    """Through `sh -c` only if it uses the shell. Raises ValueError."""
    line = line.replace("\r\n", "\n").strip()
    joined = _CONTINUED.sub(lambda found: found[1] or " ", line)
    if _FOR_A_SHELL.search(_QUOTED.sub("_", joined)):
        return ["sh", "-c", line]
    try:
        return shlex.split(joined)
    except ValueError as error:
        raise ValueError(f"This cannot be read as a command: {str(error).lower()}") from error


def join_command(arguments: list[str]) -> str:
    """A line that splits back into them."""
    if arguments[:2] == ["sh", "-c"] and len(arguments) == 3 and _splits_into(arguments[2], arguments):
        return arguments[2]
    line = shlex.join(arguments)
    return line if _splits_into(line, arguments) else " ".join(_always_quoted(each) for each in arguments)


def _splits_into(line: str, arguments: list[str]) -> bool:
    try:
        return split_command(line) == arguments
    except ValueError:
        return False


def _always_quoted(argument: str) -> str:
    return "'" + argument.replace("'", "'\"'\"'") + "'"


def literal(text: str) -> str:
    """Escaped for a container's command or environment, where Kubernetes would expand `$(NAME)` and `$$`."""
    return re.sub(r"\$(?=[$(])", "$$", text)
