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
    try:
        return max(parse_quantity(value), Decimal(0))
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
