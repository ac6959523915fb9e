"""Checks a Palimpsest audit packet offline. docs/packets.md and docs/log.md define the formats."""

from ._findings import Finding
from ._result import Result
from ._trust import Trust
from ._verify import verify

__all__ = ["Finding", "Result", "Trust", "verify"]
