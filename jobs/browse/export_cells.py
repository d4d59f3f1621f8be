"""Values as CSV cells that a spreadsheet neither runs nor rewrites.

CSV has no types, and quoting does not make text. So what would be read as anything else gets an apostrophe.
"""

import re
from datetime import UTC, date, datetime
from functools import lru_cache

LONGEST = 32_000  # Excel spills what is over 32,767 characters into new cells, which could be formulas.

_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"  # East Asian versions also accept the full-width ones.
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_NOT_TEXT = re.compile(
    rf"""
    ['\t\r\n] | \s*+ (?: {_SIGN} | \#[a-z/0]+[!?]?\Z | (?:true|false)\s*\Z )
    | (?=\D*+\d) (?: [\d\s.,:/%$€£¥()+-] | (?<=\d)[et](?=[\d+-]) | {_MONTH} | [ap]m )++ \Z  # 1e5, 007, mar-1
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Where the list separator is a semicolon, Excel overlooks our quotes and starts a cell at each of these.
_INNER_FORMULA = re.compile(rf'(?<=[;\t\r\n])(?="*+{_SIGN})')


def cell(value: object) -> str:
    if value is None or value == "":
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return f"{value:.6f}".rstrip("0").removesuffix(".")
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(" ")[:19]  # With a zone, a spreadsheet would keep it as text.
    if isinstance(value, date):
        return value.isoformat()
    return _text(str(value)[: LONGEST + 1])


@lru_cache(maxsize=256)  # Most columns repeat a few words.
def _text(text: str) -> str:
    text = _INNER_FORMULA.sub("'", text.replace("\0", "\ufffd"))
    if len(text) > LONGEST:
        text = f"{text[:LONGEST]}…"
    return ("\"'" if _NOT_TEXT.match(text) else '"') + text.replace('"', '""') + '"'
