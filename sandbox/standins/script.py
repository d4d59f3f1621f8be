"""What a simulated pod does, as its annotations say."""

from dataclasses import dataclass

from jobs.formats.objects import Json, annotation

RUN_SECONDS = "sandbox.runyard/run-seconds"
OUTCOME = "sandbox.runyard/outcome"
STOP_SECONDS = "sandbox.runyard/stop-seconds"
MISSING_IMAGE = "does-not-exist"

_ENDINGS = {"succeed": (0, "Completed"), "error": (1, "Error"), "oom": (137, "OOMKilled")}


@dataclass(frozen=True)
class Script:
    run_seconds: float
    stop_seconds: float
    exit_code: int
    reason: str


def script_of(pod: Json) -> Script:
    """Also reads a pod template. A value that makes no sense counts as absent."""
    ending = _ENDINGS.get(annotation(pod, OUTCOME), _ENDINGS["succeed"])
    return Script(_duration(pod, RUN_SECONDS, 120), _duration(pod, STOP_SECONDS, 1), *ending)


def _duration(pod: Json, key: str, default: float) -> float:
    try:
        value = float(annotation(pod, key))
    except ValueError:
        return default
    return value if 0 <= value < 1e9 else default
