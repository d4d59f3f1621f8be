"""An index for searching the audit log.

On SQLite a migration that rebuilds jobs_auditentry drops the triggers, and must call `remove` and `add` again.
"""

from typing import Any

from django.db import migrations

_SEARCHED = ("name", "namespace", "username", "action", "message")


def _each(spelling: str, joint: str = ", ") -> str:
    return joint.join(spelling.format(column) for column in _SEARCHED)


_REMEMBER = f"INSERT INTO audit_words (rowid, {_each('{}')}) VALUES (new.id, {_each('new.{}')});"
_FORGET = f"INSERT INTO audit_words (audit_words, rowid, {_each('{}')}) VALUES ('delete', old.id, {_each('old.{}')});"
_CHANGED = _each("old.{0} != new.{0}", " OR ")
_TRIGGERS = {
    "audit_written": f"AFTER INSERT ON jobs_auditentry BEGIN {_REMEMBER} END",
    "audit_removed": f"AFTER DELETE ON jobs_auditentry BEGIN {_FORGET} END",
    "audit_reworded": f"AFTER UPDATE ON jobs_auditentry WHEN {_CHANGED} BEGIN {_FORGET} {_REMEMBER} END",
}


def add(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        with editor.connection.cursor() as cursor:
            if cursor.execute("SELECT to_regclass('job_names')").fetchone()[
                0
            ]:  # The extension was to be had.
                indexed = _each("UPPER({}) gin_trgm_ops")
                editor.execute(f"CREATE INDEX audit_words ON jobs_auditentry USING gin ({indexed})")
                editor.execute("ANALYZE jobs_auditentry")
        return
    editor.execute(
        f"CREATE VIRTUAL TABLE audit_words USING fts5({_each('{}')}, "
        "content=jobs_auditentry, content_rowid=id, tokenize=trigram, detail=none, columnsize=0)"
    )
    editor.execute("INSERT INTO audit_words (audit_words) VALUES ('rebuild')")
    for name, body in _TRIGGERS.items():
        editor.execute(f"CREATE TRIGGER {name} {body}")


def remove(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP INDEX IF EXISTS audit_words")
        return
    for name in _TRIGGERS:
        editor.execute(f"DROP TRIGGER IF EXISTS {name}")
    editor.execute("DROP TABLE audit_words")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0008_admin_lists")]

    operations = [migrations.RunPython(add, remove)]
