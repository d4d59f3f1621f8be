"""Lists over the jobs that benchmarks/past.py makes, through pages, the admin and REST."""

import random
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlencode

import orjson
from django.utils.http import urlsafe_base64_encode

from benchmarks import past
from benchmarks.requests import Request
from benchmarks.server import Server

_DRAWN = 200
_LOOKING_SECONDS = 0.2
# Past the end of each order, upwards and downwards.
_TEXTS, _NUMBERS, _TIMES = ("zzzz", ""), (10**6, -1), ("2999-01-01T00:00:00Z", "1970-01-01T00:00:00Z")
_BEYOND: dict[str, Sequence[object]] = {
    **dict.fromkeys(("name", "namespace", "state", "kind", "owner", "queue"), _TEXTS),
    **dict.fromkeys(("priority", "gpus"), _NUMBERS),
    **dict.fromkeys(("created_at", "started_at", "finished_at"), _TIMES),
}
_ADMIN_COLUMNS = {
    "name": 1,
    "namespace": 2,
    "kind": 3,
    "state": 4,
    "owner": 6,
    "queue": 7,
    "priority": 8,
    "gpus": 9,
    "created_at": 10,
}
_MAKE_VIEWER = """
from django.contrib.auth.models import User
user, _ = User.objects.get_or_create(username="few")
user.set_password("few-namespaces")
user.save()
for namespace in ("speech", "team-17", "team-33"):
    user.grants.get_or_create(role="viewer", namespace=namespace)
"""


def catalogue(server: Server) -> dict[str, Request]:
    today = datetime.now(UTC).date()
    start, end = today - timedelta(210), today - timedelta(180)
    month, ended = f"since={start}&until={end}", f"finished_since={start}&finished_until={end}"
    old = server.request(f"/api/v1/jobs/?until={start}&limit=1").json()["results"][0]
    paths = {
        "Overview": "/",
        "Jobs page": "/jobs/",
        "Jobs page, last page": f"/jobs/?cursor={_last('-created_at', '1970-01-01T00:00:00Z')}",
        "Jobs page, failed, by GPUs": "/jobs/?state=failed&ordering=-gpus",
        "Jobs page, a namespace by owner": "/jobs/?namespace=team-33&ordering=owner",
        "Jobs page, a month of a namespace": f"/jobs/?{month}&namespace=speech",
        "Jobs page, a month's failures of one cause": f"/jobs/?{ended}&state=failed&reason=OOMKilled",
        "Jobs page, a month's preempted jobs": f"/jobs/?{month}&preempted=true",
        "Search for one job": f"/jobs/?search={old['name'][-6:]}",
        "Search for two common words": "/jobs/?search=llama+robot-12",
        "Search for two letters that no job has": "/jobs/?search=zq",
        "Suggestions to compare with": f"/compare/?uid={old['uid']}",
        "Admin list": "/admin/jobs/job/",
        "Admin list, failed, by owner, last page": (
            f"/admin/jobs/job/?state=Failed&o=6&p={_last('owner', 'z', '1970-01-01T00:00:00Z')}"
        ),
        "REST list, failed on a node, by name": "/api/v1/jobs/?node=gpu-7&ordering=name",
        "REST list, by start, last page": (
            f"/api/v1/jobs/?ordering=started_at&cursor={_last('started_at', None)}"
        ),
        # The filter leaves many jobs, and none of them is near the start of the order.
        "REST list, the busiest owner by priority": "/api/v1/jobs/?owner=robot-0&ordering=-priority",
        "Search for a common word, by name": "/api/v1/jobs/?search=llama&ordering=name",
        "Admin list of pods, by name": "/admin/jobs/pod/?o=0",
        "Admin search for one job's pods": f"/admin/jobs/pod/?q={old['name']}",
        "Admin list of the audit log, two filters": "/admin/jobs/auditentry/?action=cancel&namespace=speech",
        "Search of the audit log for a rare word": f"/api/v1/audit/?search={old['name'][-6:]}",
    }
    server.command("shell", "-c", _MAKE_VIEWER)
    viewer = Server(server.pid, server.url, server.env)
    viewer.sign_in("few", "few-namespaces")
    return {
        **{name: partial(server.request, path) for name, path in paths.items()},
        "Jobs page of a viewer of three namespaces": partial(viewer.request, "/jobs/"),
        "The same viewer, failed, by name": partial(viewer.request, "/jobs/?state=failed&ordering=name"),
    }


def at_random(seed: int) -> dict[str, list[str]]:
    """Lists that nobody chose: up to three filters, any order either way, and the first page or the last."""
    chance = random.Random(seed)

    def some(path: str, names: Sequence[str], searched: bool = False) -> list[str]:
        return [f"{path}?{urlencode(query(path, names, searched))}" for _ in range(_DRAWN)]

    def query(path: str, names: Sequence[str], searched: bool) -> dict[str, str]:
        values = _filters(chance)
        asked = {k: v for name in chance.sample(names, chance.randrange(4)) for k, v in values[name].items()}
        is_admin = path.startswith("/admin/")
        field, sign = chance.choice(list(_ADMIN_COLUMNS if is_admin else _BEYOND)), chance.choice(("", "-"))
        place = {"o": f"{sign}{_ADMIN_COLUMNS[field]}"} if is_admin else {"ordering": sign + field}
        if chance.random() < 0.5:
            end, is_unique = _BEYOND[field][bool(sign)], field in ("created_at", "name", "started_at")
            place["p" if is_admin else "cursor"] = _last(
                sign + field, end, *[_TIMES[bool(sign)]] * (not is_unique)
            )
        return asked | place | (values["search"] if searched else {})

    every = [name for name in _filters(chance) if name != "search"]
    return {
        "Jobs page, drawn at random": some("/jobs/", every),
        "REST list, drawn at random": some("/api/v1/jobs/", every),
        "Admin list, drawn at random": some(
            "/admin/jobs/job/", ("state", "namespace", "kind", "queue", "owner")
        ),
        "Search on the jobs page, drawn at random": some("/jobs/", every, searched=True),
    }


def until_counted(server: Server, paths: Sequence[str]) -> list[float]:
    """From naming each page over a socket, as a browser does once it has it, until its counts arrive."""
    seconds = []
    with server.socket() as socket:
        for path in paths:
            time.sleep(_LOOKING_SECONDS)
            began = time.perf_counter()
            socket.send(orjson.dumps({"url": path}), text=True)
            while orjson.loads(socket.recv(30)).get("url") != path:
                pass
            seconds.append(time.perf_counter() - began)
    return seconds


def _filters(chance: random.Random) -> dict[str, dict[str, str]]:
    """People ask about busy owners and namespaces more often, as those have more jobs."""
    pick, owner = chance.choice, int(past.OWNERS ** chance.random()) - 1
    namespace = past.NAMESPACES[pick((owner, owner, chance.randrange(99))) % len(past.NAMESPACES)]
    start = datetime.now(UTC).date() - timedelta(chance.randrange(365))
    end, prefix = start + timedelta(pick((1, 7, 30, 90))), pick(("", "finished_"))
    words = (
        pick(past.MODELS),
        pick(past.MODELS)[:4],
        f"{chance.getrandbits(16):04x}",
        f"robot-{owner}",
        "oom",
        "zq",
    )
    one_each = {
        "state": pick(("Active", "Finished", "Failed", "Succeeded", "Cancelled")),
        "namespace": namespace,
        "owner": f"robot-{owner}",
        "kind": pick(list(past.KINDS)).partition(".")[0],
        "queue": f"{namespace}/{pick(('gpu', 'batch'))}",
        "gpu_type": pick(past.GPU_TYPES),
        "reason": pick(list(past.FAILURES)),
        "node": f"gpu-{chance.randrange(past.NODES)}",
        "preempted": pick(("true", "false")),
        "search": " ".join(chance.sample(words, pick((1, 1, 2)))),
    }
    period = {f"{prefix}since": str(start), f"{prefix}until": str(end)}
    return {name: {name: value} for name, value in one_each.items()} | {"period": period}


def _last(ordering: str, *beyond_the_end: object) -> str:
    """The cursor of Previous on a page past the last."""
    return urlsafe_base64_encode(orjson.dumps([ordering, True, *beyond_the_end, 0]))
