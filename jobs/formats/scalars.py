"""What an unquoted YAML scalar means to kubectl. PyYAML differs on `1e-4`, `n`, `12:30` and more."""

import math
import re

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [spelling for word in words for spelling in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "on", "true"), True),
    **dict.fromkeys(_spellings("n", "no", "off", "false"), False),
    **dict.fromkeys(_spellings("", "~", "null")),
    **dict.fromkeys(_spellings(".inf", "+.inf", "-.inf"), math.inf),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
}
_PREFIXED = re.compile(r"[-+]?0([xX][0-9a-fA-F]{1,16}|[oO][0-7]{1,21}|[bB][01]{1,63})")
_OCTAL = re.compile(r"[-+]?0[0-7]{1,21}")
_DECIMAL = re.compile(r"[-+]?[1-9][0-9]{0,18}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def resolve(spelling: str) -> Scalar:
    if spelling in _WORDS:
        return _WORDS[spelling]
    if spelling[0] not in "+-.0123456789" or spelling.startswith("._"):
        return spelling
    digits = spelling.replace("_", "")
    if _PREFIXED.fullmatch(digits) or _DECIMAL.fullmatch(digits):
        return int(digits, 0)
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # kubectl sends 2.0 as 2, so it is a valid replica count.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return spelling
