from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.formats.terminal import MAX_LINE, Lines, plain

STAMP = "2027-01-01T10:00:00.000000001+01:00"
PRINTED = f"{STAMP} é \x1b[1mbold\r\n{STAMP} \r 10%\r 90%\r\n{STAMP} \nno stamp\n{STAMP} 1/3\r2/3\r".encode()


@given(st.lists(st.integers(0, len(PRINTED))))
def test_lines_are_the_same_however_the_stream_is_cut(cuts):
    lines, edges = Lines(stamped=True), [0, *sorted(cuts), None]
    ended = [line for a, b in pairwise(edges) for line in lines.feed(PRINTED[a:b])]
    assert ended == [(STAMP, "é \x1b[1mbold"), (STAMP, " 90%"), (STAMP, ""), ("", "no stamp")]
    assert lines.unfinished == (STAMP, "2/3")


def test_an_endless_line_is_cut_and_can_still_be_redrawn():
    lines = Lines()
    for _ in range(100):
        assert lines.feed(b"x" * 65536) == []
    assert plain(lines.unfinished[1]) == "x" * MAX_LINE + " …"
    assert len(lines._held) == MAX_LINE + 1
    assert lines.feed(b"\rdone \xff\n") == [("", "done \ufffd")]


@pytest.mark.parametrize(
    "printed", ["\x1b[1;31mok\x1b(B\x1b[m", "1%\r\x1b[Kok\r", "\x1b]8;;https://a.test\x1b\\ok\x1b]8;;\x07"]
)
def test_plain_text_has_no_codes(printed):
    assert plain(printed) == "ok"
