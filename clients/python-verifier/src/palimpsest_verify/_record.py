"""Steps 3 to 6 of "Writing a verifier": the events are what the ledger recorded and the export chose."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from ._bag import TAG_FILES, Bag
from ._bodies import Bodies, Counts, Runs, parse_runs
from ._encoding import Json, canonical, to_base64, whole
from ._files import MIB, File
from ._findings import Damage, Findings, reading
from ._handovers import Succession
from ._notes import Key
from ._results_file import Tally
from ._signatures import Signatures
from ._tree import Proof, leaf_hash
from ._trust import Trust

EVENTS, BODIES, CONTENTS = "data/events.jsonl", "data/bodies.jsonl", "data/contents.json"
MAX_CONTENTS_BYTES = 64 * MIB


@dataclass
class Contents:
    format: int
    files: set[str]
    redacted: bool
    chosen: set[str]
    # Each stream's last revision and its leaf hash.
    heads: dict[str, tuple[int, str]]
    withheld: dict[str, Runs]


@dataclass
class Stream:
    scope: str
    leaves: list[str] = field(default_factory=list)


@dataclass
class Record:
    first: Json
    last: Json
    succession: Succession
    signatures: Signatures
    tally: Tally
    streams: dict[str, Stream] = field(default_factory=dict)
    # For each stream, the last revision that is relied on, and an event that relies on it.
    needed: dict[str, tuple[int, int]] = field(default_factory=dict)


def read_contents(bag: Bag) -> Contents:
    with reading(CONTENTS):
        stated = json.loads(bag[CONTENTS].text(MAX_CONTENTS_BYTES))
        pins = {pin["stream"]: pin for pin in stated["streams"]}
        return Contents(
            whole(stated["format"]),
            set(map(str, stated["files"])),
            bool(stated["redacted"]),
            {name for name, pin in pins.items() if pin["role"] == "chosen"},
            {name: (whole(pin["revision"]), pin["leaf"]) for name, pin in pins.items()},
            {name: parse_runs(pin["withheld"]) for name, pin in pins.items()},
        )


def _proven_events(file: File, proof: Proof) -> Iterator[tuple[Json, str]]:
    """Yields each envelope with its leaf hash, and stops at the first that is not the proof's."""
    for at, (line, proven) in enumerate(zip_longest(file.lines(), proof.leaves)):
        if proven is None:
            raise Damage("event-unexpected", f"Line {at + 1} is an event that the proof lacks.", EVENTS)
        position, leaf = proven
        if line is None or leaf_hash(line) != leaf:
            raise _mismatch(file, proof, at, line)
        event = json.loads(line)
        if (event["v"], event["position"]) != (1, position) or canonical(event).encode() != line:
            raise Damage(
                "event-altered", f"Event {position} is not its canonical envelope.", EVENTS, position
            )
        yield event, to_base64(leaf)


def _mismatch(file: File, proof: Proof, at: int, line: bytes | None) -> Damage:
    position, leaf = proof.leaves[at]
    found = line is not None and leaf_hash(line)
    is_proven = any(found == other for _, other in proof.leaves)
    if repeated := [earlier for earlier, other in proof.leaves[:at] if other == found]:
        return Damage("event-unexpected", f"Event {repeated[0]} occurs twice.", EVENTS, repeated[0])
    if any(leaf_hash(other) == leaf for other in file.lines()):
        code = "event-misplaced" if is_proven else "event-unexpected"
        return Damage(code, f"Another event stands in the place of event {position}.", EVENTS, position)
    if line is None or is_proven:
        return Damage("event-missing", f"Event {position} was removed.", EVENTS, position)
    return Damage("event-altered", f"Event {position} was changed.", EVENTS, position)


def _extend_stream(record: Record, event: Json, leaf: str) -> list[str]:
    """Returns the leaf hashes of the event's stream, which end with its own."""
    name, position, revision = event["stream"], event["position"], whole(event["revision"])
    stream = record.streams.setdefault(name, Stream(event["scope"]))
    expected = len(stream.leaves)
    if revision != expected:
        code = "revision-gap" if revision > expected else "revision-repeated"
        raise Damage(
            code, f"Event {position} is revision {revision} of {name}, not {expected}.", None, position
        )
    if event["previous"] != (stream.leaves[-1] if stream.leaves else None):
        raise Damage("chain-broken", f"Event {position} does not follow the last of {name}.", None, position)
    if event["scope"] != stream.scope:
        raise Damage("scope-changed", f"Event {position} changes the scope of {name}.", None, position)
    stream.leaves.append(leaf)
    return stream.leaves


def _relied_on(event: Json) -> Iterator[tuple[str, int]]:
    yield from ((on["stream"], whole(on["revision"])) for on in event.get("relies", []))
    yield from ((subject, 0) for subject in event.get("subjects", []))
    if event["actor"].startswith("account_"):
        yield event["actor"], 0
    if event["type"] == "conversation.configured" and (contract := event.get("meta", {}).get("contract")):
        yield contract, 0


def read_record(
    bag: Bag, proof: Proof, contents: Contents, trust: Trust, counts: Counts, findings: Findings
) -> Record:
    """Checks the events in one pass, and keeps of each only its leaf hash."""
    bodies, record = Bodies(bag[BODIES], contents.withheld, counts, findings), None
    with reading(EVENTS):
        for event, leaf in _proven_events(bag[EVENTS], proof):
            if record is None:
                if (event["position"], event["stream"], event["type"]) != (0, "ledger", "ledger.created"):
                    break
                key = Key.parse(event["meta"]["key"])
                record = Record(
                    event, event, Succession(key), Signatures(key.text, trust), Tally(contents.chosen)
                )
            record.last = event
            leaves = _extend_stream(record, event, leaf)
            record.succession.follow(event)
            body = bodies.follow(event)
            with findings.step():
                record.signatures.follow(event, leaves, body)
            for stream, revision in _relied_on(event):
                if revision > record.needed.get(stream, (-1, 0))[0]:
                    record.needed[stream] = (revision, event["position"])
            if contents.format > 1:
                record.tally.follow(event)
            counts.events += 1
    if record is None:
        raise Damage("event-missing", "The packet does not begin with the ledger's first event.", EVENTS, 0)
    bodies.finish()
    return record


def check_export(bag: Bag, record: Record, contents: Contents, findings: Findings) -> None:
    """Checks that the packet holds what its export recorded, all that this relies on, and nothing else."""
    export = record.last
    if (export["type"], export["revision"]) != ("packet.exported", 0):
        raise Damage("event-missing", "The packet does not end with its export.", EVENTS)
    with reading(EVENTS):
        recorded = (export["meta"]["contents"], export["meta"]["streams"])
    if recorded != (bag[CONTENTS].digest, len(contents.heads)):
        raise Damage("export-mismatch", f"{CONTENTS} is not the list that the export recorded.", CONTENTS)

    expected = TAG_FILES | contents.files
    for path in sorted(expected - bag.files.keys()):
        findings.add("file-missing", f"{path} is missing.", path)
    for path in sorted(bag.files.keys() - expected):
        findings.add("file-unexpected", f"{path} is no part of this export.", path)

    lengths = {name: len(stream.leaves) for name, stream in record.streams.items()}
    for name, (revision, leaf) in contents.heads.items():
        if name not in lengths:
            findings.add("stream-missing", f"The export pins {name}, which is not in the packet.")
        elif lengths[name] <= revision:
            findings.add("event-missing", f"{name} stops before revision {revision}, which the export pins.")
        elif record.streams[name].leaves[revision:] != [leaf]:
            findings.add("head-mismatch", f"{name} does not end with the event that the export pins.")
    for name in lengths:
        if name not in contents.heads and name != export["stream"]:
            findings.add("stream-unexpected", f"The export does not pin {name}.")
    for name, (revision, by) in record.needed.items():
        if lengths.get(name, 0) <= revision:
            message = f"Event {by} relies on revision {revision} of {name}, which is not in the packet."
            findings.add("stream-missing", message, position=by)
