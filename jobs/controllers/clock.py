import logging
import threading

from django.db import connection

from jobs.controllers import limits, resumes

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5


class Controllers:
    """Runs each controller in turn, in one thread, for as long as the `with` block lasts."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="controllers", daemon=True)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thread.join(5)

    def _run(self) -> None:
        controllers = (resumes.release_ready, limits.Limits())
        while not self._stopping.wait(TICK_SECONDS):
            for controller in controllers:
                try:
                    controller()
                except Exception:
                    log.exception("A controller failed, and will run again")
                    connection.close()
        connection.close()
