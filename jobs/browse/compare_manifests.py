"""Two runs' manifests as rows to show side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice, takewhile

import orjson

from jobs.browse.compare_lines import Pair, aligned, shared_ends
from jobs.formats import manifests
from jobs.formats.objects import Json, mapping
from jobs.kinds import copies
from jobs.models import Access, Job
from jobs.queues import kueue

MOST_ROWS = 2_000
CONTEXT = 3  # Lines around a change.
LONGEST_WORD = 40
LONGEST_PIECE = 1_000  # Characters before, in and after a line's change.


@dataclass(frozen=True)
class Side:
    before: str
    changed: str = ""
    after: str = ""


@dataclass(frozen=True)
class Row:
    sides: tuple[Side | None, ...] = ()
    differs: bool = False
    skipped: int = 0  # In place of so many equal lines.


@dataclass(frozen=True)
class Diff:
    rows: list[Row]
    differing: int
    is_masked: bool
    is_cut: bool


def diff(left: Job, right: Job, access: Access, *, whole: bool = False) -> Diff:
    # Masked before they are compared, so that nothing tells a viewer whether two values are equal.
    is_masked = not all(access.within(job.cluster_id).can_see_env(job.namespace) for job in (left, right))
    pairs = list(aligned(_lines(left, access, is_masked), _lines(right, access, is_masked)))
    rows = list(islice(_rows(pairs, [True] * len(pairs) if whole else _wanted(pairs)), MOST_ROWS + 1))
    return Diff(rows[:MOST_ROWS], sum(old != new for old, new in pairs), is_masked, len(rows) > MOST_ROWS)


def _lines(job: Job, access: Access, is_masked: bool) -> list[str]:
    manifest = _without_noise(job, job.manifest_for(access))
    if is_masked:  # Also where only the other run is, or every value would seem to differ.
        manifest = mapping(copies.masked(manifest))
    in_order = orjson.loads(orjson.dumps(manifest, option=orjson.OPT_SORT_KEYS))
    return manifests.dump(in_order).splitlines()


def _without_noise(job: Job, manifest: Json) -> Json:
    """Only the metadata is as for a rerun, which would also rewrite parts of the spec."""
    kind = job.job_kind
    manifest = copies.for_submission(kind, manifest)
    manifest["metadata"] = copies.for_rerun(kind, manifest | {"spec": {}}, job.name)["metadata"]
    if kind.suspend_field:  # A queue flips it, and the state says it better.
        mapping(manifest, *kind.suspend_field[:-1]).pop(kind.suspend_field[-1], None)
    kueue.undo_admission(kind, manifest, {})  # Its marks go, but where it placed the run may matter.
    return copies.tidied(manifest)


def _wanted(pairs: list[Pair]) -> list[bool]:
    """Each change, the lines around it, and the keys that it stands under."""
    wanted, depth = [False] * len(pairs), 0
    for index in reversed(range(len(pairs))):
        old, new = pairs[index]
        line = old or new or ""
        indent = len(line) - len(line.lstrip(" -"))
        if old != new:
            for near in range(max(0, index - CONTEXT), min(len(pairs), index + CONTEXT + 1)):
                wanted[near] = True
            depth = indent
        elif line and indent < depth:
            wanted[index], depth = True, indent
    return wanted


def _rows(pairs: list[Pair], wanted: list[bool]) -> Iterator[Row]:
    for is_wanted, group in groupby(range(len(pairs)), wanted.__getitem__):
        indexes = list(group)
        if is_wanted or len(indexes) <= CONTEXT:
            yield from (_row(*pairs[index]) for index in indexes)
        else:
            yield Row(skipped=len(indexes))


def _row(old: str | None, new: str | None) -> Row:
    if old is None or new is None or old == new:
        return Row(tuple(None if line is None else Side(_start(line)) for line in (old, new)), old != new)
    if old.strip() == new.strip():
        return Row((Side(_start(old)), Side(_start(new))), differs=True)
    head, tail = shared_ends(old, new)
    # Whole words, since half of a number misleads.
    head -= _word_length(reversed(old[:head]))
    tail -= _word_length(old[len(old) - tail :])
    return Row((_side(old, head, len(old) - tail), _side(new, head, len(new) - tail)), differs=True)


def _word_length(characters: Iterable[str]) -> int:
    return len(list(takewhile(str.isalnum, islice(characters, LONGEST_WORD))))


def _side(line: str, start: int, end: int) -> Side:
    start = min(end, max(start, len(line) - len(line.lstrip())))
    before = line[:start]
    if start > LONGEST_PIECE:
        before = f"{before[: LONGEST_PIECE // 2]} … {before[-LONGEST_PIECE // 2 :]}"
    return Side(before, _start(line[start:end]), _start(line[end:]))


def _start(text: str) -> str:
    return text if len(text) <= LONGEST_PIECE else f"{text[:LONGEST_PIECE]} …"
