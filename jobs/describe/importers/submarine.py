"""Apache Submarine's `job run` command line, and its resource strings."""

import re
import shlex
from collections import defaultdict

from jobs.describe.description import Description
from jobs.describe.importers.base import Imported, kubernetes_name
from jobs.formats.objects import Json
from jobs.formats.problems import BadInput, Problem
from jobs.formats.typed import validated

_SWITCHES = {"tensorboard", "wait_job_finish", "verbose", "distribute_keytab", "insecure"}
_PATHS = ("input_path", "checkpoint_path", "saved_model_path")
_COUNTS = {"worker": "num_workers", "ps": "num_ps", "scheduler": "num_schedulers"}
_TENSORBOARD = ("tensorboard", "tensorboard_resources", "tensorboard_docker_image")
_ROLES = {
    "tensorflow": {"worker": "worker", "ps": "ps"},
    "pytorch": {"worker": "worker"},
    "mxnet": {"worker": "worker", "ps": "server", "scheduler": "scheduler"},
}
_RESOURCES_ALONE = re.compile(r"\s*(?:[\w./-]+=[\d.]+ ?[A-Za-z]*\s*,?\s*){1,20}")
# Within double quotes a shell drops the backslash before $ and `, and shlex does not.
_QUOTED = re.compile(r"""('[^']*'|\\.)|"(?:[^"\\]|\\.)*\"""")
_ESCAPED = re.compile(r"(\\\\)|\\([$`])")
_JOB_RUN = re.compile(r"(?:^|\s)job[\s\\]+run(?:\s|$)")


def is_submarine(source: str) -> bool:
    source = source.removeprefix("\ufeff")
    is_custom_job = re.search("worker_?pool_?specs", source, re.IGNORECASE)
    return not is_custom_job and bool(_JOB_RUN.search(source) or _RESOURCES_ALONE.fullmatch(source[:1000]))


def convert(source: str) -> Imported:
    source, dropped = source.removeprefix("\ufeff").replace("\r\n", "\n"), list[str]()
    if not _JOB_RUN.search(source):
        # Only the server's grammar has these keys, and there a value is a Kubernetes quantity.
        of_server = re.search(r"\bcpu=|nvidia\.com/gpu=", source) and not re.search(
            "vcores|memory-mb", source
        )
        worker = _server_resources(source, dropped) if of_server else _resources(source, "", dropped)
        return Imported(validated(Description, {"framework": "job", "roles": {"worker": worker}}), dropped)
    return _Command(source).imported()


def _resources(text: str, flag: str, dropped: list[str]) -> Json:
    """The command line's grammar, where M and G are MiB and GiB."""
    found: Json = {}
    for pair in filter(None, map(str.strip, text.split(","))):
        if not (match := re.fullmatch(r"([^=]+)=(\d{1,12}) ?([MmGg]?)", pair, re.ASCII)):
            raise BadInput(
                Problem(f"“{pair[:60]}” is not a pair such as memory=4G, vcores=2 or gpu=1.", flag)
            )
        key, number, unit = match[1], int(match[2]), match[3].upper()
        if key == "memory" and not unit:
            raise BadInput(Problem(f"Submarine reads {pair} as bytes. Did you mean {pair}M?", flag))
        if key in ("memory", "memory-mb"):
            found["memory"] = f"{number}{unit or 'M'}i"
        elif key not in ("vcores", "gpu", "yarn.io/gpu", "nvidia.com/gpu"):
            dropped.append(f"{flag} {pair}: a resource of YARN".strip())
        elif unit:
            raise BadInput(
                Problem(f"Submarine ignores the unit in {pair}, and reads {number}. Leave it out.", flag)
            )
        elif number or key != "vcores":
            found["cpu" if key == "vcores" else "gpus"] = number
    return found


def _server_resources(text: str, dropped: list[str]) -> Json:
    fields, found = {"cpu": "cpu", "memory": "memory", "nvidia.com/gpu": "gpus"}, {}
    for pair in filter(None, map(str.strip, text.split(","))):
        key, _, value = pair.partition("=")
        if key in fields:
            found[fields[key]] = value
        else:
            dropped.append(f"{pair}: Submarine's server ignores it too")
    return found


class _Command:
    def __init__(self, source: str) -> None:
        self._flags = _flags(source)
        self._dropped: list[str] = []
        self._notes: list[str] = []
        self._paths = {name: self._flags[name][-1] for name in _PATHS if name in self._flags}
        if "checkpoint_path" in self._paths:
            self._paths.setdefault("saved_model_path", self._paths["checkpoint_path"])

    def imported(self) -> Imported:
        framework = self._take("framework", "tensorflow").lower()
        if framework not in _ROLES:
            raise BadInput(Problem(f"Choose one of: {', '.join(_ROLES)}.", "--framework"))
        self._refuse_others(framework)
        roles = {name: role for own, name in _ROLES[framework].items() if (role := self._role(own))}
        workers = roles.get("worker", {}).get("replicas", 0)
        if framework == "tensorflow" and "ps" in roles and workers < 2:
            raise BadInput(Problem("Parameter servers need at least 2 workers.", "--num_ps"))
        board = self._tensorboard()
        # Submarine's first worker leads.
        if leader := workers and {"pytorch": "master", "tensorflow": "chief" if board else ""}.get(framework):
            roles = {
                leader: roles["worker"] | {"replicas": 1},
                **roles,
                "worker": roles["worker"] | {"replicas": workers - 1},
            }
        data = {
            "framework": framework,
            "name": kubernetes_name(self._take("name"), self._notes),
            "image": self._take("docker_image"),
            "queue": self._take("queue"),
            "env": (env := dict(map(_variable, self._flags.pop("env", [])))),
            "roles": roles,
            "tensorboard": board,
        }
        if any("$" in value for value in env.values()):
            self._notes.append("A $ in --env is kept as text, where your shell would have expanded it.")
        self._dropped += [f"--{flag}" for flag in self._flags]
        return Imported(validated(Description, data), self._dropped, self._notes)

    def _take(self, flag: str, default: str = "") -> str:
        return self._flags.pop(flag, [default])[-1]

    def _refuse_others(self, framework: str) -> None:
        foreign = [flag for role in _COUNTS.keys() - _ROLES[framework].keys() for flag in _flags_of(role)]
        foreign += _TENSORBOARD if framework != "tensorflow" else ()
        if problems := [
            Problem(f"This is no option of {framework}.", f"--{f}") for f in self._flags if f in foreign
        ]:
            raise BadInput(*problems)

    def _role(self, role: str) -> Json:
        count_flag, resources, command, image = _flags_of(role)
        count = self._take(count_flag, "1" if role == "worker" else "0")
        if not re.fullmatch("[01]" if role == "scheduler" else "[0-9]{1,5}", count):
            wanted = "0 or 1" if role == "scheduler" else "a whole number"
            raise BadInput(Problem(f"This must be {wanted}.", f"--{count_flag}"))
        if not int(count):
            return {}
        if resources not in self._flags:
            raise BadInput(Problem("This is required for a role that has replicas.", f"--{resources}"))
        return {
            "replicas": int(count),
            "image": self._take(image),
            "command": self._filled(self._take(command)),
            **_resources(self._take(resources), f"--{resources}", self._dropped),
        }

    def _filled(self, command: str) -> str:
        for name in _PATHS:
            if f"%{name}%" in command:
                if name not in self._paths:
                    raise BadInput(Problem(f"This is required, since a command has %{name}%.", f"--{name}"))
                command = command.replace(f"%{name}%", self._paths[name])
                self._flags.pop(name, None)
        return command

    def _tensorboard(self) -> Json | None:
        if not self._flags.pop("tensorboard", None):
            return None
        size = _resources(
            self._take(_TENSORBOARD[1], "memory=4G,vcores=1"), f"--{_TENSORBOARD[1]}", self._dropped
        )
        if size.pop("gpus", 0):
            self._dropped.append("--tensorboard_resources: its GPUs")
        logs = self._paths.get("checkpoint_path", "")
        if not logs.startswith("/"):
            self._notes.append(
                "TensorBoard reads /logs in the chief's pod, so have the job write its summaries there."
            )
        return {
            "image": self._take(_TENSORBOARD[2]),
            **size,
            **({"log_dir": logs} if logs.startswith("/") else {}),
        }


def _flags_of(role: str) -> tuple[str, str, str, str]:
    return _COUNTS[role], f"{role}_resources", f"{role}_launch_cmd", f"{role}_docker_image"


def _variable(pair: str) -> tuple[str, str]:
    name, equals, value = pair.partition("=")
    if not equals:
        raise BadInput(Problem(f"“{pair[:60]}” is not NAME=value.", "--env"))
    return name, value


def _flags(source: str) -> dict[str, list[str]]:
    joined = re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)^[ \t]*#.*\n?", "", source))
    joined = _QUOTED.sub(lambda found: found[1] or _ESCAPED.sub(r"\1\2", found[0]), joined)
    try:
        words = shlex.split(_JOB_RUN.split(joined, maxsplit=1)[-1])
    except ValueError as error:
        raise BadInput(Problem(f"This cannot be read as a command line: {str(error).lower()}.")) from error
    flags, remaining = defaultdict(list), iter(words)
    for word in remaining:
        flag, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            raise BadInput(Problem(f"“{word[:60]}” follows no flag. Quote a value that has spaces."))
        if flag == "f":
            raise BadInput(Problem("Runyard cannot read that file. Give its settings as flags.", "-f"))
        given = "true" if flag in _SWITCHES else value if equals else next(remaining, None)
        if given is None or given.startswith("--"):
            raise BadInput(Problem("This needs a value.", f"--{flag}"))
        flags[flag].append(given)
    return dict(flags)
