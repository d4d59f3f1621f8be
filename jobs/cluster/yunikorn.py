"""YuniKorn's REST API, at the address that a superuser has set."""

import time
from typing import Any

import orjson
import urllib3

from jobs.cluster.errors import ClusterError

SECONDS = 5
MAX_BYTES = 32 * 1024 * 1024

_pool = urllib3.PoolManager(retries=False, timeout=SECONDS)


def fetch(url: str, path: str) -> Any:
    """Of the default partition. Raises ClusterError."""
    deadline, body = time.monotonic() + 2 * SECONDS, bytearray()
    try:
        target = f"{url.rstrip('/')}/ws/v1/partition/default/{path}"
        with _pool.request("GET", target, redirect=False, preload_content=False) as response:
            if response.status != 200:
                raise ClusterError(502, f"YuniKorn answered HTTP {response.status}")
            while chunk := response.read1(1 << 16):
                body += chunk
                if len(body) > MAX_BYTES or time.monotonic() > deadline:
                    raise ClusterError(
                        502, f"YuniKorn's answer is over {MAX_BYTES >> 20} MiB or {2 * SECONDS} s"
                    )
        return orjson.loads(body)
    except urllib3.exceptions.HTTPError as error:
        raise ClusterError(0, f"YuniKorn is unreachable ({type(error).__name__})") from error
    except orjson.JSONDecodeError as error:
        raise ClusterError(502, "YuniKorn's answer is not JSON") from error
