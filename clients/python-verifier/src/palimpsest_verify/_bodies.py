"""Step 7 of "Writing a verifier": each event has its body, unless that is withheld or erased."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ._encoding import Json, sha256, whole
from ._files import MIB, File
from ._findings import Findings, reading

MAX_LINE_BYTES = 257 * MIB
SALT_BYTES = 32

Runs = list[tuple[int, int]]


@dataclass
class Counts:
    events: int = 0
    withheld: int = 0
    erased: int = 0
    missing: int = 0


def parse_runs(runs: list[list[object]]) -> Runs:
    return [(whole(first), whole(last)) for first, last in runs]


def _is_in(revision: int, runs: Runs) -> bool:
    at = bisect_right(runs, revision, key=lambda run: run[0])
    return at > 0 and revision <= runs[at - 1][1]


def _read(file: File) -> Iterator[tuple[int, bytes]]:
    """Yields each body's position, and its salt followed by its bytes."""
    with reading(file.path):
        for line in map(json.loads, file.lines(MAX_LINE_BYTES)):
            salt = bytes.fromhex(line["salt"])
            # With a salt of any other length, bytes could pass between it and the body.
            if len(salt) != SALT_BYTES:
                raise ValueError("a salt does not have 32 bytes")
            yield whole(line["position"]), salt + line["body"].encode()


class Bodies:
    """Reads the bodies in step with the events."""

    def __init__(self, file: File, withheld: dict[str, Runs], counts: Counts, findings: Findings) -> None:
        self._path, self._withheld, self._counts, self._findings = file.path, withheld, counts, findings
        self._bodies = _read(file)
        self._next = next(self._bodies, None)
        # Each stream's (revision, position) pairs that lack a body, until a tombstone accounts for them.
        self._absent: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)

    def follow(self, event: Json) -> bytes | None:
        """Returns the event's body, if the packet holds it."""
        stream, revision, position = event["stream"], event["revision"], event["position"]
        salted = self._take(position)
        is_withheld = _is_in(revision, self._withheld.get(stream, []))
        if salted is None and is_withheld:
            self._counts.withheld += 1
        elif salted is None:
            self._absent[stream].append((revision, position))
        elif sha256(salted).hex() != event["body"]:
            self._find("body-altered", f"The body of event {position} was changed.", position)
        elif is_withheld:
            self._find(
                "body-unexpected", f"Event {position} has a body, but is listed as withheld.", position
            )
        if event["type"] == "bodies.erased":
            absent = self._absent[stream]
            for first, last in parse_runs(event["meta"]["revisions"]):
                erased = slice(bisect_left(absent, (first,)), bisect_left(absent, (min(last + 1, revision),)))
                self._counts.erased += len(absent[erased])
                del absent[erased]
        return salted and salted[SALT_BYTES:]

    def finish(self) -> None:
        self._take(2**53)
        for position in sorted(position for each in self._absent.values() for _, position in each):
            self._counts.missing += 1
            message = f"Event {position} has no body, and is neither erased nor listed as withheld."
            self._find("body-missing", message, position)

    def _take(self, position: int) -> bytes | None:
        while self._next and self._next[0] <= position:
            (at, salted), self._next = self._next, next(self._bodies, None)
            if at == position:
                return salted
            self._find("body-unexpected", f"The body of event {at} is repeated, misplaced or stray.", at)
        return None

    def _find(self, code: str, message: str, position: int) -> None:
        self._findings.add(code, message, self._path, position)
