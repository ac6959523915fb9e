"""Witnesses' cosignatures: c2sp.org/tlog-cosignature, and "Checking a packet" in docs/witnesses.md."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime

from ._bag import Bag
from ._encoding import from_base64
from ._findings import Damage, reading
from ._notes import Checkpoint, Key
from ._tree import is_consistent
from ._trust import MAX_WITNESSES, Trust

COSIGNATURES = "data/cosignatures.json"

Cosigned = tuple[Checkpoint, list[bytes]]


@dataclass(frozen=True)
class Witnessed:
    witness: str
    size: int
    time: str


def read_cosignatures(bag: Bag) -> list[Cosigned]:
    # Packets of release 0.1.0 lack the file.
    if COSIGNATURES not in bag.files:
        return []
    with reading(COSIGNATURES):
        listed = json.loads(bag[COSIGNATURES].text())
        if not isinstance(listed, list) or len(listed) > MAX_WITNESSES:
            raise ValueError(f"it is not a list of at most {MAX_WITNESSES}")
        return [(Checkpoint.parse(c["checkpoint"]), [from_base64(h) for h in c["proof"]]) for c in listed]


def _cosigned_by(key: Key, carried: list[Cosigned], own: Checkpoint) -> list[Witnessed]:
    found = []
    for tree, proof in carried:
        for signature in tree.note.in_name_of(key):
            seconds = int.from_bytes(signature[:8])
            signed = f"cosignature/v1\ntime {seconds}\n{tree.note.text}".encode()
            if tree.origin != own.origin or not key.signed(signed, signature[8:]):
                message = f"The cosignature in the name of {key.name} is false, or is of another log."
                raise Damage("cosignature-invalid", message, COSIGNATURES)
            older, newer = sorted((tree, own), key=lambda checkpoint: checkpoint.size)
            if not is_consistent(older, newer, proof):
                message = f"The {tree.size} events that {key.name} cosigned are not this packet's history."
                raise Damage("history-rewritten", message, COSIGNATURES)
            time = datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
            found.append(Witnessed(key.name, tree.size, time))
    return found


def check_quorum(carried: list[Cosigned], trust: Trust, own: Checkpoint, export: int) -> list[Witnessed]:
    """Returns each trusted witness's largest cosignature, if that covers the event at position `export`."""
    covering, lacking = [], []
    for key in trust.witnesses:
        with reading(COSIGNATURES):
            largest = max(_cosigned_by(key, carried, own), key=lambda each: each.size, default=None)
        if largest and largest.size > export:
            covering.append(largest)
        else:
            lacking.append(key.name)
    if len(covering) < trust.quorum:
        message = (
            f"{len(covering)} of the witnesses that you gave cosigned the export, and {trust.quorum} must. "
            f"These were out of reach, or refused this history: {', '.join(lacking)}."
        )
        raise Damage("quorum-not-met", message, COSIGNATURES)
    return covering


def check_origin(own: Checkpoint, trusted: list[Key]) -> None:
    """A witness may take a new origin for a new log, so its cosignature says nothing of the earlier one."""
    if not any(key.name == own.origin for key in trusted):
        message = (
            f"The ledger went on as {own.origin}. Ask the witnesses' keepers whether it kept its earlier "
            "history, and only then add its new key to --key."
        )
        raise Damage("origin-unwitnessed", message)
