import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from dashboard.accounts.models import Token
from tests.builders import job, stored
from tests.support import ROOT

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.sqlite]


def ask(path, query):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def test_a_copy_taken_during_writes_is_whole_and_private(feed, tmp_path):
    started, done = threading.Event(), threading.Event()

    def write():
        while not done.is_set():
            feed(stored(job()))
            started.set()
        connection.close()

    writer = threading.Thread(target=write)
    writer.start()
    try:
        assert started.wait(30)
        for number in range(3):
            call_command("backup", tmp_path / str(number))
    finally:
        done.set()
        writer.join()
    assert sorted(os.listdir(tmp_path)) == ["0", "1", "2"]
    for copy in tmp_path.iterdir():
        assert copy.stat().st_mode & 0o777 == 0o600
        assert ask(copy, "PRAGMA integrity_check") == [("ok",)]
        assert ask(copy, "SELECT count(*) FROM jobs_job") == ask(copy, "SELECT sum(jobs) FROM jobs_tally")


def test_the_documented_restore_works_after_a_crash(feed, people, tmp_path):
    feed(stored(job("kept")))
    Token(user=people.admin.user).issue()
    call_command("backup", tmp_path / "runyard-backup.sqlite3")
    feed(stored(job("later")))
    data = tmp_path / "data"
    data.mkdir()
    for suffix in ("", "-wal", "-shm"):  # As a crash leaves them.
        shutil.copy(f"{connection.settings_dict['NAME']}{suffix}", data / f"runyard.sqlite3{suffix}")

    env = os.environ | {"RUNYARD_DATA_DIR": str(data)}
    script = re.search(r"## Restore.*?```sh\n(.*?)```", (ROOT / "docs/backup.md").read_text(), re.DOTALL)[1]
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, check=True)
    subprocess.run([sys.executable, "manage.py", "token", "admin"], cwd=ROOT, env=env, check=True)

    assert ask(data / "runyard.sqlite3", "SELECT name FROM jobs_job") == [("kept",)]
    assert ask(data / "runyard.sqlite3", f"SELECT count(*) FROM {Token._meta.db_table}") == [(2,)]
    assert ("later",) in ask(next(data.glob("before-*/*.sqlite3")), "SELECT name FROM jobs_job")


def test_nothing_is_replaced(tmp_path):
    (tmp_path / "file").write_text("precious")
    (tmp_path / "link").symlink_to(tmp_path / "nowhere")
    for target in (tmp_path / "file", tmp_path / "link", tmp_path):
        with pytest.raises(CommandError, match="already exists"):
            call_command("backup", target)
    assert (tmp_path / "file").read_text() == "precious"


def test_a_failure_is_explained_and_leaves_nothing(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for name, cause in [("copy", "No space left"), ("missing/copy", "No such file or directory")]:
        with pytest.raises(CommandError, match=cause):
            call_command("backup", tmp_path / name)
    assert os.listdir(tmp_path) == []


def test_a_file_system_without_links_will_do(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    call_command("backup", tmp_path / "copy")
    assert os.listdir(tmp_path) == ["copy"]


@pytest.mark.parametrize(("content", "cause"), [("", "There is no database"), ("x" * 200, "not a database")])
def test_a_bad_source_is_not_backed_up(tmp_path, monkeypatch, content, cause):
    (tmp_path / "source").write_text(content)
    with monkeypatch.context() as patch:
        patch.setitem(connection.settings_dict, "NAME", tmp_path / "source")
        with pytest.raises(CommandError, match=cause):
            call_command("backup", tmp_path / "copy")
    assert os.listdir(tmp_path) == ["source"]


def test_another_engine_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(connection, "vendor", "postgresql")
        with pytest.raises(CommandError, match="only the embedded SQLite"):
            call_command("backup", tmp_path / "copy")
