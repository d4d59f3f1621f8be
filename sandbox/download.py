"""Lay out the packages asked for in `./prefix`, printing progress.

This runs as a script in a process of its own, because py-rattler never gives its memory back.
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve
from rattler.install import InstallerReporter


class Reporter(InstallerReporter):
    """Prints a line for each tenth of the download."""

    def __init__(self, total_bytes: int) -> None:
        self.total_bytes = max(total_bytes, 1)
        self.received: dict[int, int] = {}
        self.tenths = 0

    def on_populate_cache_start(self, operation: int, package_name: str) -> int:
        return operation

    def on_download_start(self, cache_entry: int) -> int:
        return cache_entry

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self.received[download_idx] = progress
        tenths = sum(self.received.values()) * 10 // self.total_bytes
        if tenths > self.tenths:
            self.tenths = tenths
            print(f"Downloaded {tenths * 10}% of {self.total_bytes / 1e6:.0f} MB", flush=True)


async def download(specs: list[str]) -> None:
    here = Path.cwd()
    solution = await solve(
        ["conda-forge"], specs, gateway=Gateway(here / "index"), virtual_packages=VirtualPackage.detect()
    )
    # The programs are self-contained; their dependencies only add a kubelet and compiler runtimes.
    names = {spec.split()[0] for spec in specs}
    records = [record for record in solution if record.name.normalized in names]
    total_bytes = sum(record.size or 0 for record in records)
    await install(
        records,
        here / "prefix",
        cache_dir=here / "packages",
        execute_link_scripts=False,
        show_progress=False,
        reporter=Reporter(total_bytes),  # type: ignore[abstract]  # The other methods default to nothing.
    )


if __name__ == "__main__":
    asyncio.run(download(sys.argv[1:]))
    # py-rattler's threads can crash an interpreter that is shutting down.
    os._exit(0)
