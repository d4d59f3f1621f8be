"""How hard to fuzz. By default briefly, with a fixed seed; with FUZZ=long, much longer with a new one."""

import os

from hypothesis import HealthCheck, settings

LONG = os.environ.get("FUZZ") == "long"


def effort(quick, long, **more):
    return settings(
        max_examples=long if LONG else quick,
        derandomize=not LONG,
        print_blob=LONG,
        suppress_health_check=list(HealthCheck),
        **more,
    )
