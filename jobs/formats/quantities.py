"""Kubernetes resource quantities, such as `500m`, `1.5Gi` and `1e3`."""

import re
from decimal import Decimal
from functools import lru_cache

_BINARY = {
    suffix: Decimal(1024) ** power for power, suffix in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)
}
_DECIMAL = {
    suffix: Decimal(1000) ** power
    for power, suffix in enumerate(("n", "u", "m", "", "k", "M", "G", "T", "P", "E"), -3)
}
_FACTORS = _BINARY | _DECIMAL
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30}))(?:[eE]([+-]?\d{1,2})|([A-Za-z]{0,2}))", re.ASCII
)


def parse_quantity(value: object) -> Decimal:
    """Raises ValueError for anything that is not a quantity. Custom resources may hold plain numbers."""
    return _parse(str(value))


@lru_cache(maxsize=1024)
def _parse(spelling: str) -> Decimal:
    match = _QUANTITY.fullmatch(spelling)
    if not match or (match[3] or "") not in _FACTORS:
        raise ValueError(f"{spelling!r} is not a quantity such as 2, 500m or 4Gi")
    number, exponent, suffix = match.groups()
    return Decimal(number).scaleb(int(exponent)) if exponent else Decimal(number) * _FACTORS[suffix]


def quantity_or_zero(value: object) -> Decimal:
    return _or_zero(str(value))


@lru_cache(maxsize=1024)
def _or_zero(spelling: str) -> Decimal:
    try:
        return max(_parse(spelling), Decimal(0))
    except ValueError:
        return Decimal(0)


def describe_bytes(amount: float | Decimal) -> str:
    """For people: `32 GiB`, `1.5 TiB`."""
    for suffix, factor in reversed(_BINARY.items()):
        if amount >= factor:
            return f"{describe_number(float(amount) / float(factor))} {suffix}B"
    return f"{describe_number(amount)} B"


def describe_number(amount: float | Decimal) -> str:
    return f"{amount:,.2f}".rstrip("0").rstrip(".")


def describe_amount(resource: str, amount: float | Decimal) -> str:
    in_bytes = resource in ("memory", "ephemeral-storage") or resource.startswith("hugepages-")
    return describe_bytes(amount) if in_bytes else describe_number(amount)


def typed_memory(value: object) -> str:
    """A size as someone typed it, spelt for Kubernetes. Raises ValueError if it cannot be what they meant."""
    typed = str(value).strip()
    match = re.fullmatch(r"([\d.]+) ?(?:([kmgt])ib?|([kmgt])b?)?", typed, re.IGNORECASE | re.ASCII)
    if not match:
        raise ValueError(f"“{typed[:40]}” is not a size such as 512Mi or 16Gi")
    number, binary, decimal = match[1], match[2], match[3]
    if typed[-1] in "mgt":
        meaning = "thousandths of a byte" if typed[-1] == "m" else "no unit of Kubernetes"
        raise ValueError(
            f"The {typed[-1]} in {typed} is {meaning}. Did you mean {number}{typed[-1].upper()}i?"
        )
    spelling = number + (f"{binary.upper()}i" if binary else (decimal or "").upper().replace("K", "k"))
    size = parse_quantity(spelling)
    if not _BINARY["Mi"] <= size <= _BINARY["Pi"]:
        hint = "" if binary or decimal else f" Did you mean {number}Mi or {number}Gi?"
        raise ValueError(f"{typed} is {describe_bytes(size)}, which no job can use.{hint}")
    return spelling


def typed_cpu(value: object) -> str:
    typed = str(value).strip().replace(" ", "")
    if not re.fullmatch(r"[\d.]+m?", typed, re.ASCII):
        raise ValueError(f"“{typed[:40]}” is not a number of cores such as 4, 0.5 or 500m")
    if not Decimal("0.001") <= parse_quantity(typed) <= 1024:
        hint = f" Did you mean {typed}m?" if typed.isdecimal() and int(typed) else ""
        raise ValueError(f"A pod can ask for 1m to 1024 cores, and this is {typed}.{hint}")
    return typed
