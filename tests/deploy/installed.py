"""Runyard as pip installs it. Its name keeps it out of the suite: `.ci/installed` runs it."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

import pytest
import requests
from packaging.requirements import Requirement

from sandbox.processes import Process
from tests.support import ROOT, eventually

PIP = (sys.executable, "-m", "pip", "--quiet")


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def declared():
    """The installed distributions that pyproject.toml asks for, directly or not."""
    waiting = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    seen, found = set(), {}
    while waiting:
        if (line := waiting.pop()) in seen:
            continue
        seen.add(line)
        requirement = Requirement(line)
        package = distribution(requirement.name)
        found[package.name] = package
        for child in map(Requirement, package.requires or []):
            if not child.marker or any(
                child.marker.evaluate({"extra": e}) for e in ("", *requirement.extras)
            ):
                waiting.append(str(child))
    return found.values()


def install(source, directory):
    """Dependencies are linked, which saves a minute. An undeclared one is as absent as it would be."""
    venv.create(directory, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": directory}))
    for package in declared():
        tops = {line.partition(",")[0].partition("/")[0] for line in package.read_text("RECORD").split()}
        for top in tops - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(package.locate_file(top))
    run(*PIP, "--python", directory / "bin" / "python", "install", "--no-compile", source, cwd=directory)
    return directory


def from_wheel(work):
    """Built from no more than the Dockerfile is given."""
    context = work / "context"
    context.mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, context / name)
    run(*PIP, "wheel", "--no-deps", context, cwd=work)
    shutil.rmtree(context)
    return install(next(work.glob("*.whl")), work / "wheel")


def from_git(work):
    """Of the files as they are now, committed or not."""
    repository = work / "runyard.git"
    run("git", "init", "--quiet", "--bare", repository, cwd=work)
    git = (
        "git",
        f"--git-dir={repository}",
        "--work-tree=.",
        "-c",
        "user.name=CI",
        "-c",
        "user.email=ci@test",
    )
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "rm", "--quiet", "--cached", "--ignore-unmatch", ".venv", cwd=ROOT)  # It may be a link.
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=Snapshot", cwd=ROOT)
    return install(f"git+{repository.as_uri()}", work / "git")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda way: way(directory), (from_wheel, from_git)))
    return directory


def environment(home):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("RUNYARD_", "PYTHON"))
    }
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
    return inherited | {"HOME": str(home), "XDG_CACHE_HOME": cache, "RUNYARD_DATA_DIR": str(home / "data")}


@contextmanager
def up(home, *arguments):
    """Yields a signed-in session, and the address."""
    command, log = [home / "bin" / "runyard", "up", "--port", "0", *arguments], home / "log"
    process = Process("runyard up", command, log=log, cwd=home, env=environment(home))
    try:
        eventually(lambda: process.check() or "with the password" in log.read_text(), seconds=600)
        url = re.search(r"is at (\S+)/", log.read_text())[1]
        with requests.Session() as session:
            session.trust_env = False
            login = session.get(url)
            form = {
                "username": "admin",
                "password": re.search(r"with the password (\S+)", log.read_text())[1],
                "csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', login.text)[1],
            }
            assert session.post(login.url, form).url == f"{url}/"
            yield session, url
    finally:
        process.stop()


def check_pages(session, url):
    eventually(lambda: session.get(f"{url}/readyz").ok)
    assets = set()
    for path in ("/", "/jobs/", "/queues/", "/schedules/", "/usage/", "/admin/"):
        page = session.get(url + path, allow_redirects=False)
        assert page.status_code == 200, path
        assets.update(re.findall(r'(?:src|href)="(/static/[^"]+)"', page.text))
    assert {".css", ".js", ".svg"} <= {Path(asset).suffix for asset in assets}
    assert [asset for asset in assets if not session.get(url + asset).ok] == []
    eventually(lambda: session.get(f"{url}/api/v1/jobs/").json()["results"])


def test_the_wheel_holds_every_template_static_file_and_migration(work):
    with zipfile.ZipFile(next(work.glob("*.whl"))) as wheel:
        held = set(wheel.namelist())
    assets = [file for name in ("templates", "static") for file in (ROOT / name).rglob("*.*")]
    migrations = [file for name in ("jobs", "dashboard") for file in (ROOT / name).rglob("migrations/*.py")]
    assert {f"dashboard/{file.relative_to(ROOT)}" for file in assets} <= held
    assert {str(file.relative_to(ROOT)) for file in migrations} <= held


def test_both_installations_serve_pages_and_static_files(work):
    # The second mirrors the first one's sandbox, which saves starting another.
    kubeconfig = work / "wheel" / "data" / "sandbox" / "kubeconfig"
    with up(work / "wheel", "--sandbox") as first, up(work / "git", "--kubeconfig", kubeconfig) as second:
        check_pages(*first)
        check_pages(*second)
        doctor = [work / "git" / "bin" / "runyard", "doctor", "--kubeconfig", kubeconfig]
        subprocess.run(doctor, cwd=work, env=environment(work / "git"), check=True)
