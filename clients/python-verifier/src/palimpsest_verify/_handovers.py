"""The ledger's keys in turn, as "Handovers" in docs/log.md defines them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ._encoding import Json, canonical, sha256, to_base64
from ._findings import WRONG_SHAPE, Damage, Finding
from ._notes import Checkpoint, Key, Note

ROTATED = "ledger.key-rotated"
TYPES = (ROTATED, "ledger.restored", "ledger.adopted")


@dataclass(frozen=True)
class Handover:
    position: int
    old: Key
    new: Key
    is_endorsed: bool


def _read_handovers(event: Json, key: Key) -> list[Handover]:
    meta, position, first, handovers = event["meta"], event["position"], key, []
    for note in map(Note.parse, meta["handovers"]):
        purpose, old, new, digest = note.lines
        successor = Key.parse(new)
        if (purpose, old) != ("palimpsest handover v1", key.text) or not note.is_signed_by(successor):
            raise ValueError("a note does not lead from the key in force to a key that signed it")
        handovers.append(Handover(position, key, successor, note.is_signed_by(key)))
        key = successor
    if key == first:
        raise ValueError("the key does not change")
    terms = {name: meta[name] for name in ("checkpoint", "lost", "others")}
    terms.update(previous=event["previous"], type=event["type"])
    if digest != to_base64(sha256(canonical(terms).encode())):
        raise ValueError("its note is of another event")
    lost = max(Checkpoint.parse(meta["checkpoint"]).size - position, 0)
    is_endorsed = all(each.is_endorsed for each in handovers)
    keeps_origin = key.name == handovers[-1].old.name
    stated = (meta["key"], meta["endorsed"], meta["lost"], event["type"] == ROTATED)
    if stated != (key.text, is_endorsed, lost, keeps_origin):
        raise ValueError("it misstates its notes")
    return handovers


def _notices(event: Json) -> Iterator[tuple[str, str]]:
    meta, is_rotation = event["meta"], event["type"] == ROTATED
    if meta["lost"]:
        yield "events-lost", f"the ledger went on from a copy that lacked at least {meta['lost']} events"
    elif not is_rotation:
        yield "origin-changed", "the ledger went on from a copy, under a new origin"
    if not meta["endorsed"]:
        yield "key-replaced", f"the key became {meta['key']} without the old key's signature"
    elif is_rotation:
        yield "key-rotated", f"the old key handed over to {meta['key']}"
    for other in map(Checkpoint.parse, meta["others"]):
        yield "other-origin", f"the keys also knew of {other.origin}, which this ledger does not continue"


class Succession:
    def __init__(self, first: Key) -> None:
        self.keys = [first]
        self.handovers: list[Handover] = []
        self.notices: list[Finding] = []

    def follow(self, event: Json) -> None:
        if event["stream"] != "ledger" or event["type"] not in TYPES:
            return
        position = event["position"]
        try:
            handovers = _read_handovers(event, self.keys[-1])
            notices = list(_notices(event))
        except WRONG_SHAPE as error:
            message = f"Event {position} changes the ledger's key, but not as the keys signed it: {error}."
            raise Damage("handover-invalid", message, position=position) from error
        self.handovers += handovers
        self.keys += [each.new for each in handovers]
        for code, words in notices:
            self.notices.append(Finding(code, f"At event {position} {words}.", position=position))

    def check_trust(self, trusted: list[Key]) -> None:
        """Checks that trust passes from one of `trusted` to the last key."""
        known = [at for at, key in enumerate(self.keys) if key in trusted]
        if not known:
            message = f"The packet is of {self.keys[-1].name}, which has had none of the keys that you gave."
            raise Damage("untrusted-key", message)
        for each in self.handovers[known[-1] :]:
            if not each.is_endorsed:
                message = (
                    f"At event {each.position} the key {each.new.text} took over without the old key's "
                    "signature. Give it with --key only if the ledger's owner confirms it by another route."
                )
                raise Damage("trust-broken", message, position=each.position)

    def check_kept(self, earlier: Checkpoint) -> None:
        """Checks that an earlier checkpoint is this ledger's, and covers nothing that a restore lost."""
        if not any(key.name == earlier.origin and earlier.note.is_signed_by(key) for key in self.keys):
            raise Damage("since-conflict", "No key of this ledger signed the earlier checkpoint.")
        for each in self.handovers:
            if each.old.name == earlier.origin != each.new.name and earlier.size > each.position:
                message = f"The checkpoint covers {earlier.size} events; the ledger kept {each.position}."
                raise Damage("events-lost", message)
