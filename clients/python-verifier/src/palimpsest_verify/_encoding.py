"""Hashes, base64 and canonical JSON."""

import base64
import hashlib
import json
from decimal import Decimal
from typing import Any

Json = dict[str, Any]

_quote = json.JSONEncoder(ensure_ascii=False).encode


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    data = base64.b64decode(text, validate=True)
    if to_base64(data) != text:
        raise ValueError("its base64 is not canonical")
    return data


def whole(value: object) -> int:
    """Returns a JSON value that must be a count or a place."""
    if type(value) is not int or not 0 <= value < 2**53:
        raise ValueError("a whole number is expected")
    return value


def canonical(value: object) -> str:
    """Returns the RFC 8785 form of a JSON value."""
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: name.encode("utf-16-be"))
        return "{" + ",".join(f"{_quote(name)}:{canonical(value[name])}" for name in names) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, str | bool | None):
        return _quote(value)
    if isinstance(value, int | float):
        return _number(float(value))
    raise TypeError("it is not JSON")


def _number(value: float) -> str:
    """Writes a number as ECMAScript does, which RFC 8785 section 3.2.2.3 requires."""
    shortest = Decimal(repr(value)).normalize()
    if not shortest.is_finite():
        raise ValueError("a number is not finite")
    if value == 0:
        return "0"
    return format(shortest, "f" if 1e-6 <= abs(value) < 1e21 else "e")
