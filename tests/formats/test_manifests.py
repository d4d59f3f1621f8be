import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.formats import manifests
from jobs.formats.problems import BadInput, TooLarge

CLEAN = "kind: Job\nspec:\n  script: |\n    echo é\n    echo b\n  args: [a, 2]\n"


def value_of(source):
    (document,) = manifests.load(manifests.decode(source) if isinstance(source, bytes) else source)
    return document.value


def problem_of(source):
    with pytest.raises(BadInput) as caught:
        value_of(source)
    return caught.value.problems[0]


# As kubectl 1.34 reads them.
@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        *[("1e-4", 0.0001), ("0o755", 493), ("0755", 493), ("0x1F", 31), ("1_000", 1000), (".5", 0.5)],
        *[
            ("y", True),
            ("n", False),
            ("on", True),
            ("No", False),
            ("~", None),
            ("'n'", "n"),
            ("!!str 1", "1"),
        ],
        *[("12:30", "12:30"), ("2024-01-01", "2024-01-01"), ("=", "="), ("1.2.3", "1.2.3"), ("500m", "500m")],
    ],
)
def test_a_scalar_means_what_it_means_to_kubectl(spelling, value):
    found = value_of(f"a: {spelling}")["a"]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"\n\n# comment\n---\n{CLEAN}\n---\n# nothing\n".encode(),
        CLEAN.rstrip().encode(),
        json.dumps(value_of(CLEAN), indent="\t").encode("utf-8-sig"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert value_of(saved) == {"kind": "Job", "spec": {"script": "echo é\necho b\n", "args": ["a", 2]}}


def test_aliases_are_copies_and_merge():
    value = value_of("a: &base {x: 1, z: [2]}\nb:\n  <<: *base\n  x: 3\n")
    assert value["b"] == {"x": 3, "z": [2]}
    assert value["b"]["z"] is not value["a"]["z"]


def test_a_repeated_key_wins_with_a_warning():
    (document,) = manifests.load("a: 1\na: 2\n")
    assert document.value == {"a": 2}
    assert document.warnings[0].startswith("Line 2")


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("a: 1\nb:\n\tc: 2\n", 3, "spaces, not tabs"),
        ("a: 1\nb: [1, 2\nc: 3\n", 3, "starts on line 2"),
        ("a: 1\nb: *nowhere\n", 2, "*nowhere"),
        ("a: &loop [*loop]\n", 1, "*loop"),
        ("a: 1\nb: {{ image }}\n", 2, "placeholder"),
        ("a: 1\nb: .inf\n", 2, "no number"),
        ("a: 1\nb: \x00\n", 2, "control character"),
        (b"a: 1\nb: caf\xe9\n", 2, "UTF-8"),
        ("[" * 70 + "]" * 70, 1, "64 levels"),
        ("[" * 100_000, 1, "nesting"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_an_error_names_its_line_and_cause(source, line, words):
    problem = problem_of(source)
    assert problem.line == line
    assert words in problem.message


def test_aliases_cannot_multiply_without_bound():
    laughs = "a0: &a0 [x]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
    )
    assert "aliases" in problem_of(laughs).message


def test_the_size_limit_is_exact():
    assert value_of(b"a: " + b"x" * (manifests.MAX_BYTES - 3))
    with pytest.raises(TooLarge, match="1 MiB"):
        value_of(b"a: " + b"x" * (manifests.MAX_BYTES - 2))


def test_a_field_maps_to_its_line_or_its_parents():
    (document,) = manifests.load(
        "spec:\n  containers:\n    - name: a\n      limits:\n        nvidia.com/gpu: x\n"
    )
    fields = ["spec.containers[0].limits[nvidia.com/gpu]", "spec.containers[0].image"]
    assert [document.problem("", field).line for field in fields] == [5, 3]


TEXT = st.text() | st.sampled_from(["n", "1e-4", "0o7", "<<", "~", "", "12:30", " a\n", "null"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e9, 1e9) | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=12,
)


@given(VALUES)
def test_what_is_written_reads_back(value):
    for write in (manifests.dump, json.dumps, lambda each: json.dumps(each, ensure_ascii=False, indent=1)):
        assert value_of(write({"a": value})) == {"a": value}


@given(st.text("ab1:-[]{}&*!|>'\"#<?, \n\t%\\") | st.binary())
def test_any_input_is_read_or_refused(source):
    try:
        documents = manifests.load(manifests.decode(source) if isinstance(source, bytes) else source)
    except BadInput as error:
        messages = [problem.message for problem in error.problems]
    else:
        messages = [json.dumps([document.value for document in documents], allow_nan=False)]
    assert all(messages)


def test_json_may_have_comments_and_keeps_its_lines():
    (document,) = manifests.load('// Mine\n{/* two\nlines */ "url": "http://a/*b*/", // why\n"n": 1}')
    assert (document.value, document.lines["n"]) == ({"url": "http://a/*b*/", "n": 1}, 4)
