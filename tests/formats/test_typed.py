import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.formats.durations import LONGEST_SECONDS, parse_duration, spell_duration
from jobs.formats.quantities import typed_cpu, typed_memory


@pytest.mark.parametrize(
    ("read", "typed", "meant"),
    [
        *(
            (parse_duration, typed, 5400)
            for typed in ("1h30m", "1h 30 min", "5400s", "1.5H", " 90 minutes", "5399.1s")
        ),
        (parse_duration, "0", 0),
        *((typed_memory, typed, "2Gi") for typed in ("2Gi", "2 GiB", "2gi")),
        *((typed_memory, typed, "2G") for typed in ("2G", "2 GB", "2gb")),
        (typed_cpu, "500m", "500m"),
        (typed_cpu, 0.5, "0.5"),
    ],
)
def test_what_people_type(read, typed, meant):
    assert read(typed) == meant


@pytest.mark.parametrize(
    ("read", "typed", "words"),
    [
        (parse_duration, "90", "90s, 90m or 90h"),
        *(
            (parse_duration, typed, "not a duration")
            for typed in ("1h30", "-5m", "1:30", "3 months", "", "500ms")
        ),
        (parse_duration, "99999d", "ten years"),
        (typed_memory, "400m", "Did you mean 400Mi"),
        (typed_memory, "16", "16Mi or 16Gi"),
        (typed_memory, "1,5Gi", "not a size"),
        (typed_cpu, "2000", "Did you mean 2000m"),
        (typed_cpu, "2Gi", "not a number of cores"),
    ],
)
def test_what_is_ambiguous_or_absurd(read, typed, words):
    with pytest.raises(ValueError, match=words):
        read(typed)


@given(st.integers(0, LONGEST_SECONDS), st.sampled_from(["", " "]))
def test_a_duration_reads_back(seconds, gap):
    assert parse_duration(spell_duration(seconds, gap)) == seconds
