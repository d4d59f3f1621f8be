"""One container's log, read once for all who follow it, through restarts and lost connections."""

import logging
import threading
from datetime import datetime

from dashboard.logs import pace
from dashboard.logs.backlog import MAX_LINES, Backlog, Line
from jobs.browse.logs import reader_of
from jobs.cluster import ClusterError
from jobs.cluster.logs import LogReader, Source
from jobs.formats.objects import Json, integer, mapping, mappings, text
from jobs.formats.terminal import Lines

log = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 5


class Feed:
    """It has a thread of its own, which no request waits for and which never touches the database."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.backlog = Backlog()
        self.containers: list[str] = []
        self.obstacle = ""  # Why nothing is coming.
        self.ended = False
        self._reader: LogReader | None = None
        self._closed = threading.Event()
        self._read_until = 0.0  # The time of the last whole line.
        self._attempt = ""
        self._drained = False
        self._wait = FIRST_WAIT_SECONDS
        threading.Thread(target=self._run, name=f"follow {source.pod}", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._reader:
            self._reader.close()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                self._reader = reader_of(self.source)
                if not self._closed.is_set() and not self._look(self._reader):
                    break
            except ClusterError as error:
                # One lost connection is routine, and the next look mends it.
                if error.status or self._wait > FIRST_WAIT_SECONDS:
                    self.obstacle = f"Cannot read the log: {error.message}"
            except Exception:
                log.exception("Following %s failed", self.source.pod)
            self._closed.wait(self._wait)
            self._wait = min(self._wait * 2, LONGEST_WAIT_SECONDS)
        self.ended = True

    def _look(self, reader: LogReader) -> bool:
        """Reads what there is, for as long as it runs. False once no more can come."""
        if not (pod := reader.pod()):
            self._note("The pod was deleted.")
            return False
        self.containers = [text(each, "name") for each in _of_all_kinds(pod, "spec", "Containers")]
        name, statuses = self.source.container, _of_all_kinds(pod, "status", "ContainerStatuses")
        status = next((each for each in statuses if each.get("name") == name), {})
        run = mapping(status, "lastState", "terminated")
        if not self.source.previous:
            run = mapping(status, "state", "running") or mapping(status, "state", "terminated") or run
        if name not in self.containers:
            self.obstacle = f"There is no container {name}."
        elif run:
            self._read_run(reader, run)
        elif self.source.previous:
            self.obstacle = "There is no previous attempt: the container has not restarted."
        else:
            reason = text(status, "state", "waiting", "reason")
            self.obstacle = f"The container has not started{f' ({reason})' if reason else ''}."
        return text(pod, "status", "phase") not in ("Succeeded", "Failed")

    def _read_run(self, reader: LogReader, run: Json) -> None:
        if (attempt := text(run, "startedAt")) != self._attempt:
            if self._attempt:
                self._note("The container restarted.")
            self._attempt, self._drained = attempt, False
        if self._drained:
            self.obstacle = ""
            return
        self._read(reader, follow="exitCode" not in run)
        if "exitCode" in run:
            self._drained = True
            self._note(f"Exited with code {integer(run, 'exitCode')} ({text(run, 'reason') or 'no reason'}).")

    def _read(self, reader: LogReader, *, follow: bool) -> None:
        lines, known_until = Lines(stamped=True), self._read_until
        for chunk in reader.stamped(since=known_until, lines=MAX_LINES, follow=follow):
            self.obstacle, self._wait = "", FIRST_WAIT_SECONDS
            ended: list[Line] = []
            for stamp, printed in lines.feed(chunk):
                # A log is resumed from a whole second, so its first lines may be known.
                if (at := _seconds(stamp)) > known_until or not at:
                    self._read_until, known_until = max(at, self._read_until), 0
                    ended.append((self._read_until, printed, ""))
            stamp, printed = lines.unfinished
            at = max(_seconds(stamp), self._read_until)
            if ended or (printed and at > known_until):
                self.backlog.add(ended, (at, printed, "open") if printed else None)
            pace.wait_for(chunk)

    def _note(self, words: str) -> None:
        lines: list[Line] = []
        if last := self.backlog.end.unfinished:
            self._read_until = last[0]
            lines.append((last[0], last[1], ""))
        self.backlog.add([*lines, (self._read_until, words, "note")])


def _of_all_kinds(pod: Json, part: str, suffix: str) -> list[Json]:
    keys = (suffix[0].lower() + suffix[1:], f"init{suffix}", f"ephemeral{suffix}")
    return [each for key in keys for each in mappings(pod, part, key)]


def _seconds(stamp: str) -> float:
    """0 for a line without a time, as when the node reports trouble of its own."""
    try:
        return datetime.fromisoformat(stamp).timestamp()
    except ValueError:
        return 0
