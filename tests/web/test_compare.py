import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.browse import compare_manifests
from jobs.browse.compare_lines import aligned
from jobs.models import Grant
from tests.builders import cron_job, job, pytorch_job, stored, uid


def compared(person, *objects, **query):
    return person.get("/compare/", {"uid": list(map(uid, objects)), **query})


def changes(response):
    return [
        tuple(side and f"{side.before}[{side.changed}]{side.after}".strip() for side in row.sides)
        for row in response.context["diff"].rows
        if row.differs
    ]


def with_container(obj, **fields):
    obj["spec"]["template"]["spec"]["containers"][0].update(fields)
    return obj


def with_key(name, value, namespace="speech"):
    return stored(with_container(job(name, namespace), env=[{"name": "API_KEY", "value": value}]))


@given(*[st.lists(st.sampled_from("abcdefgh"), max_size=12)] * 2)
def test_alignment_keeps_every_line_in_order(left, right):
    pairs = list(aligned(left, right))
    assert [old for old, _ in pairs if old] == left
    assert [new for _, new in pairs if new] == right
    assert (None, None) not in pairs


def test_an_insertion_into_a_long_text_shifts_nothing():
    left = [line for n in range(5_000) for line in (f"name: {n}", "value: x")]
    right = ["first", *left[:600], "name: new", "value: x", *left[600:], "last"]
    assert [old for old, new in aligned(left, right) if old != new] == [None] * 4


def test_changed_lines_stand_beside_their_own_key():
    pairs = aligned(["args: a", "image: a", "end"], ["  image: b", "  end"])
    assert list(pairs) == [("args: a", None), ("image: a", "  image: b"), ("end", "  end")]


def test_differences_are_marked_and_noise_is_not(feed, people):
    first = stored(job("train", gpus=4), conditions=["Complete"], resourceVersion="1")
    second = stored(job("train-r2", gpus=16, suspend=True), creationTimestamp="2027-01-02T10:00:00Z")
    feed(first, second)
    response = compared(people.owner, first, second)
    assert changes(response) == [
        ("name: [train]", "name: [train-r2]"),
        ("nvidia.com/gpu: [4]", "nvidia.com/gpu: [16]"),
    ]
    marked = {fact.label for fact, _ in response.context["facts"] if fact.differs}
    assert marked >= {"State", "GPUs"}
    assert not marked & {"Created", "Namespace", "Priority"}
    assert "equal lines" in response.text
    assert "equal lines" not in compared(people.owner, first, second, whole="on").text


def test_a_viewer_cannot_tell_whether_values_differ(feed, people):
    first, same, other = with_key("a", "hunter2"), with_key("b", "hunter2"), with_key("b", "other\nsecret")
    feed(first, same, other)
    alike, unlike = (compared(people.viewer, first, each, whole="on") for each in (same, other))
    assert alike.context["diff"] == unlike.context["diff"]
    assert "hunter2" not in unlike.text
    assert "hunter2" in compared(people.owner, first, other).text


def test_both_are_masked_if_either_is(feed, people):
    Grant.objects.create(user=people.owner.user, role="viewer", namespace="vision")
    mine, theirs = with_key("a", "guess"), with_key("a", "secret", "vision")
    feed(mine, theirs)
    assert changes(compared(people.owner, mine, theirs)) == [("namespace: [speech]", "namespace: [vision]")]


@pytest.mark.parametrize("line", ["{}\n", "{}"], ids=["many lines", "one line"])
def test_the_largest_manifests_make_a_small_page(feed, people, line):
    chance = random.Random(0)
    scripts = ["".join(map(line.format, chance.choices(range(100_000, 100_200), k=140_000))) for _ in "ab"]
    runs = [stored(with_container(job(), args=[script])) for script in scripts]
    feed(*runs)
    response = compared(people.owner, *runs)
    assert len(response.context["diff"].rows) <= compare_manifests.MOST_ROWS
    assert len(response.content) < 500_000


def test_markup_stays_text_and_kinds_may_differ(feed, people):
    runs = stored(with_container(job(), image="<img src=x>")), stored(pytorch_job())
    feed(*runs)
    text = compared(people.owner, *runs).text
    assert "&lt;img src=x&gt;" in text
    assert "<img src=x" not in text


def test_only_visible_runs_can_be_compared(feed, people, client):
    mine, theirs = stored(job()), stored(job(namespace="vision"))
    feed(mine, theirs)
    assert compared(people.owner, mine, theirs).status_code == 404
    assert compared(people.owner, theirs).status_code == 404
    assert compared(client, mine).url.startswith("/login/")
    assert compared(people.owner).url == "/jobs/"


def test_one_run_is_offered_likely_others(feed, people):
    schedule = stored(cron_job())
    good = stored(job("nightly-100"), schedule, ["Complete"], creationTimestamp="2026-12-30T10:00:00Z")
    bad, this = (stored(job(f"nightly-{n}"), schedule, ["Failed"]) for n in (200, 300))
    feed(schedule, good, bad, this, *(stored(job(name)) for name in ("nightly-r2", "other")))
    feed(stored(job("nightly-400", "vision")))

    def offered(*runs, **query):
        found = compared(people.viewer, *runs, **query).context["candidates"]
        return [[each.name for each in some] for some in found.values()]

    assert offered(this) == [["nightly-100"], ["nightly-200"], ["nightly-r2"], ["other"]]
    assert offered(this, this) == offered(this)
    assert offered(this, search="00") == [["nightly-200", "nightly-100"]]
    assert compared(people.viewer, this, search="x" * 300).status_code == 400
    assert f"/compare/?uid={uid(this)}" in people.viewer.get(f"/jobs/{uid(this)}/").text
