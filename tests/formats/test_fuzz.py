"""Whatever a parser is given, it gives a sound value or refuses in the way that it says."""

import contextlib
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import orjson
from django.http import QueryDict
from django.utils.http import urlsafe_base64_encode
from hypothesis import example, given
from hypothesis import strategies as st

from jobs.browse.filters import JobFilter
from jobs.browse.paging import page_of
from jobs.cluster import decoding
from jobs.describe.importers import convert
from jobs.formats import commands, cron, durations, manifests, objects, quantities, terminal
from jobs.formats.cron_words import in_words
from jobs.formats.problems import BadInput
from jobs.history.periods import period_of
from jobs.limits.nodes import nodes_of
from jobs.mirror.sources import KINDS, POLLED, JobUpdate, translate
from jobs.models import Job
from tests import builders as make
from tests.proof.effort import effort

fuzz = effort(40, 2000)
NOW = datetime(2027, 3, 14, tzinfo=UTC)
ZONES = st.sampled_from(["UTC", "America/Havana", "Australia/Lord_Howe", "Pacific/Apia", "Asia/Kathmandu"])


def made_of(*pieces, most=8):
    """Random text seldom gets past a parser's first check, so this is mostly its own words."""
    odd = ["0", "1", "7", "59", "9" * 30, ".", "-", " ", "²", "٣", "\x00", "\n"]
    return st.lists(st.sampled_from([*pieces, *odd]), max_size=most).map("".join)


TIMES = st.builds(
    "{}{}{}".format,
    st.sampled_from(
        ["0001-01-01", "1970-01-01", "2011-12-30", "2027-03-14", "2100-12-31", "9998-12-31", "2027-W01"]
    ),
    st.sampled_from(["", "T00:00", "T23:59:59.999999", "T24:00"]),
    st.sampled_from(["", "Z", "+23:59", "-23:59"]),
)
SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(2**63), 2**63),
    st.floats(allow_nan=False, allow_infinity=False),
    made_of("\\", "u0000", '"', "[", "}", "Gi", "e99", "True"),
    TIMES,
)
JSON = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(made_of("name"), inner, max_size=3),
    max_leaves=5,
)


@fuzz
@given(made_of("e", "E", "+", "Ki", "Gi", "m", "M", "b", "e99", most=4))
def test_a_typed_quantity_is_one_that_kubernetes_reads(typed):
    assert quantities.quantity_or_zero(typed) >= 0
    for read in (quantities.typed_cpu, quantities.typed_memory):
        try:
            spelling = read(typed)
        except ValueError:
            continue
        assert quantities.parse_quantity(spelling) > 0


@fuzz
@given(made_of("h", "m", "s", "d", "weeks", "1h", "30m", most=4))
def test_a_duration_is_in_range(typed):
    with contextlib.suppress(ValueError):
        assert 0 <= durations.parse_duration(typed) <= durations.LONGEST_SECONDS


FIELD = st.sampled_from(["*", "?", "1", "*/2", "1-5", "2,3", "2/3"])
SCHEDULES = st.one_of(
    st.builds(
        lambda fields, odd, at: " ".join([*fields[:at], odd, *fields[at:]]),
        st.lists(FIELD, min_size=4, max_size=4),
        FIELD | made_of("*", "/", ",", "mon", "FEB", "31", "+", most=4),
        st.integers(0, 4),
    ),
    made_of("h", "m", "µs", "+", "90m", most=4).map("@every {}".format),
    made_of("TZ=", "CRON_TZ=", "UTC", "@daily", "../"),
)


@fuzz
@given(SCHEDULES, ZONES, st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
@example("0 0 , * 1", "UTC", NOW)
@example(", 1 * * *", "UTC", NOW)
def test_a_schedule_moves_forward(schedule, zone, after):
    try:
        times = cron.parse(schedule, zone)
    except ValueError:
        return
    slots = [each.timestamp() for each in (after, *cron.upcoming(times, after, 3))]
    assert slots == sorted(set(slots))
    assert in_words(times) != "Never" or len(slots) == 1


@fuzz
@given(made_of("'", '"', "\\", "$", "a", "=", "|", "\r", "\\\n"))
def test_a_command_that_is_read_can_be_written(line):
    try:
        arguments = commands.split_command(line)
    except ValueError:
        return
    if not any("\r\n" in each for each in arguments):  # That is how a browser sends any line break.
        assert commands.split_command(commands.join_command(arguments)) == arguments


@fuzz
@given(
    made_of(
        *(
            "a: ",
            "- ",
            "? ",
            "&x ",
            "*x",
            "<<: ",
            "[",
            "]",
            "{",
            "}",
            ",",
            '"',
            "'",
            "|",
            "\n  ",
            "---\n",
            "0x",
            "_",
        ),
        *(
            "!!int ",
            "!!float ",
            "!!binary ",
            "!!bool ",
            "! ",
            '"\\0"',
            '"\\ud800"',
            ".inf",
            "1e999",
            "\ud800",
        ),
    )
)
def test_yaml_that_is_read_can_be_sent_and_written(source):
    try:
        documents = manifests.load(source)
    except BadInput:
        return
    for document in documents:
        json.dumps(document.value, allow_nan=False, ensure_ascii=False).encode()
        assert manifests.load(manifests.dump({"a": document.value}))[0].value == {"a": document.value}


FLAGS = st.sampled_from(
    [
        *("--name", "--num_workers", "--num_ps", "--worker_resources", "--ps_resources", "--env", "--queue"),
        *(
            "--framework",
            "--input_path",
            "--checkpoint_path",
            "--ps_launch_cmd",
            "--tensorboard",
            "--localization",
        ),
    ]
)


@fuzz
@given(
    st.lists(
        st.tuples(FLAGS, made_of("memory=", "vcores=", "gpu=", "G", ",", "=", "a", "'", most=4)), max_size=3
    )
)
def test_a_submarine_command_is_imported_or_refused(flags):
    command = "job run --name a --docker_image b --worker_launch_cmd c --worker_resources memory=4G,vcores=2 "
    with contextlib.suppress(BadInput):
        imported = convert(command + " ".join(map(" ".join, flags)), nodes_of("GKE", {}))
        assert orjson.loads(orjson.dumps(imported.description.plain()))["framework"]


@fuzz
@given(JSON, st.sampled_from([0, 2000]))
def test_the_servers_json_loses_only_nul_and_absurd_depth(value, depth):
    def cleaned(each):
        if isinstance(each, dict):
            return {cleaned(key): cleaned(item) for key, item in each.items()}
        if isinstance(each, list):
            return list(map(cleaned, each))
        return each.replace("\x00", "\ufffd") if isinstance(each, str) else each

    data = orjson.dumps(value)
    first, _, last = decoding.loads(b"[%b,%b%b%b,%b]" % (data, b"[" * depth, data, b"]" * depth, data))
    assert first == last == cleaned(value)


@fuzz
@given(TIMES | made_of(most=2), TIMES | made_of(most=2), ZONES)
def test_a_period_has_steps_in_order(since, until, zone):
    with contextlib.suppress(BadInput):
        edges = period_of(since, until, ZoneInfo(zone), NOW).edges
        assert edges == sorted(edges)  # A step can be empty: Samoa skipped 2011-12-30.
        assert edges[0] < edges[-1]


@fuzz
@given(st.sampled_from(JobFilter.ORDERINGS), st.booleans(), JSON, st.integers(0, 9) | SCALARS)
def test_a_forged_cursor_is_a_place_or_refused(db, ordering, backwards, value, row):
    cursor = urlsafe_base64_encode(orjson.dumps([ordering, backwards, value, row]))
    with contextlib.suppress(BadInput):
        page = page_of(
            Job.objects.all(), QueryDict(f"ordering={ordering}&cursor={cursor}"), JobFilter.ORDERINGS
        )
        assert (page.rows, page.next) == ([], "")


STAMP = b"2027-01-01T00:00:00Z "
PRINTED = st.sampled_from([b"\n", b"\r", b"\x1b[", b"m", b"\xff", b"\xc3", b"\xa9", STAMP, b"x" * 3000])


@fuzz
@given(st.lists(PRINTED | st.binary(max_size=3), max_size=12), st.booleans())
def test_any_log_gives_the_same_short_lines_however_it_arrives(chunks, stamped):
    if stamped:  # The kubelet stamps every line.
        chunks = [STAMP, *(chunk.replace(b"\n", b"\n" + STAMP) for chunk in chunks)]
    reader, whole = terminal.Lines(stamped=stamped), b"".join(chunks)
    lines = [line for chunk in chunks for line in reader.feed(chunk)]
    assert lines == terminal.Lines(stamped=stamped).feed(whole)
    assert len(lines) == whole.count(b"\n")
    assert all(len(terminal.plain(text)) < terminal.MAX_LINE + 10 for _, text in [*lines, reader.unfinished])


_JOB = make.stored(make.job(queue="gpu"), conditions=["Failed"])
OBJECTS = [
    *(_JOB, make.pod(_JOB), make.workload(_JOB), make.pytorch_job(), make.ray_job(), make.volcano_job()),
    *(
        make.train_job(),
        make.runtime(),
        make.cron(),
        make.cron_job(),
        make.local_queue(),
        make.cluster_queue(),
    ),
]


@fuzz
@given(st.sampled_from(OBJECTS), st.lists(st.tuples(st.integers(0, 999), JSON), max_size=4))
def test_the_reader_of_every_kind_takes_any_json(sample, damage):
    """The API server vouches for `metadata` alone."""
    body = orjson.loads(orjson.dumps({part: sample.get(part, {}) for part in ("spec", "status")}))
    for number, value in damage:
        paths = [path for path, _ in objects.walk(body)]
        *way, last = paths[number % len(paths)]
        objects.dig(body, *way)[last] = value
    for key, kind in KINDS.items():
        version = f"{kind.group}/{kind.versions[0]}".lstrip("/")
        obj = make.stored({"apiVersion": version, "kind": kind.kind, "metadata": {"name": "a"}, **body})
        update = translate(key, obj, None)
        if isinstance(update, JobUpdate):
            assert all(amount >= 0 for amount in update.kind.requests(update.manifest).values())
        elif update:
            assert update.facts.uid == make.uid(obj)
    for table in POLLED.values():
        assert isinstance(table.read(body).name, str)
