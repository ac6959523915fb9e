"""What a check found, and what it leaves open."""

from dataclasses import dataclass, field

from ._bodies import Counts
from ._findings import Finding
from ._signatures import Signature
from ._witnesses import Witnessed

NEVER_CHECKED = [
    "That the gate's rules were kept, that each actor and signer held their role, or that erasures were "
    "approved: this verifier replays no rules. `palimpsest verify` does.",
    "That the report, the table and the PROV graphs agree with the events: they are not made again.",
    "When anything happened: timestamps are not checked.",
    "That this is the latest state, or that nothing else bears on the case: the ledger chose these streams.",
]


@dataclass(frozen=True)
class Ledger:
    origin: str
    size: int
    development: bool
    sample: bool


@dataclass(frozen=True)
class Packet:
    id: str
    exported_at: str
    scope: str
    redacted: bool
    streams: int


@dataclass
class Result:
    # Nothing was found.
    ok: bool = False
    # Nothing was found, and a key that was given, or its successor, signed the packet.
    trusted: bool = False
    findings: list[Finding] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    not_established: list[str] = field(default_factory=list)
    # The ledger's changes of key, and the events that it lost.
    notices: list[Finding] = field(default_factory=list)
    # `results.jsonl` was worked out again from the events. Packets of format 1 lack it.
    results_checked: bool = False
    # How often each flag that needs attention is raised in those results.
    attention: dict[str, int] = field(default_factory=dict)
    signatures: list[Signature] = field(default_factory=list)
    witnessed: list[Witnessed] | None = None
    ledger: Ledger | None = None
    packet: Packet | None = None
