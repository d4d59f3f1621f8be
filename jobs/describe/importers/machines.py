"""The sizes of Google's machine types, which its API does not give."""

import re
from dataclasses import dataclass

# GiB for each vCPU.
_MEMORY = {
    "n1": {"standard": 3.75, "highmem": 6.5, "highcpu": 0.9},
    **{family: {"standard": 4.0, "highmem": 8.0, "highcpu": 1.0} for family in ("e2", "n2", "n2d")},
    **{family: {"standard": 4.0} for family in ("c2", "g2")},
}
# vCPUs and GiB for each GPU, and how many GPUs there can be.
_BY_GPU = {
    "a2-highgpu": (12, 85, (1, 2, 4, 8)),
    "a2-megagpu": (6, 85, (16,)),
    "a2-ultragpu": (12, 170, (1, 2, 4, 8)),
    "a3-highgpu": (26, 234, (1, 2, 4, 8)),
    "a3-megagpu": (26, 234, (8,)),
    "a3-ultragpu": (28, 369, (8,)),
    "a4-highgpu": (28, 496, (8,)),
}
_G2_GPUS = {24: 2, 48: 4, 96: 8}


@dataclass(frozen=True)
class Machine:
    cpus: int
    gibibytes: float
    gpus: int = 0

    @property
    def memory(self) -> str:
        return f"{int(self.gibibytes)}Gi" if self.gibibytes % 1 == 0 else f"{int(self.gibibytes * 1024)}Mi"


def machine(type_: str) -> Machine | None:
    if not (found := re.fullmatch(r"(\w+)-(\w+)-([1-9]\d{0,2})(g?)", type_, re.ASCII)):
        return None
    family, class_, count = found[1], found[2], int(found[3])
    if found[4]:
        cpus, memory, counts = _BY_GPU.get(f"{family}-{class_}", (0, 0, ()))
        return Machine(cpus * count, memory * count, count) if count in counts else None
    if factor := _MEMORY.get(family, {}).get(class_):
        return Machine(count, count * factor, _G2_GPUS.get(count, 1) if family == "g2" else 0)
    return None


def gke_accelerator(type_: str) -> str:
    return type_.lower().replace("_", "-")
