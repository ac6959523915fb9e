"""The steps of "Writing a verifier" in docs/packets.md, in order."""

from os import PathLike
from pathlib import Path

from ._bag import SIGNATURE, Bag
from ._files import list_folder
from ._findings import Damage, Findings, reading
from ._handovers import Succession
from ._notes import Checkpoint, Key, Note
from ._record import CONTENTS, EVENTS, Contents, Record, check_export, read_contents, read_record
from ._result import NEVER_CHECKED, Ledger, Packet, Result
from ._results_file import RESULTS
from ._tree import Proof, fold_proof
from ._trust import Trust
from ._witnesses import check_origin, check_quorum, read_cosignatures
from ._zip import list_zip

CHECKPOINT, PROOFS = "data/checkpoint", "data/proofs.jsonl"


def verify(packet: str | PathLike[str], trust: Trust | None = None) -> Result:
    """Checks a zip, or the folder that it unpacks to. Raises OSError if the disk cannot give it."""
    path, trust, findings, result = Path(packet), trust or Trust(), Findings(), Result()
    passed_over: list[str] = []
    with findings.step():
        bag = Bag(list_folder(path) if path.is_dir() else list_zip(path), findings)
        passed_over = bag.passed_over
        _check(bag, trust, result, findings)
    result.findings = findings.listed
    result.ok = not findings.listed
    result.trusted = result.ok and bool(trust.keys)
    result.not_established = _limits(result, trust, passed_over)
    return result


def _check(bag: Bag, trust: Trust, result: Result, findings: Findings) -> None:
    version, record, signed_list = bag.format(), None, None
    with findings.step():
        with reading(CHECKPOINT):
            checkpoint = Checkpoint.parse(bag[CHECKPOINT].text())
        contents = read_contents(bag)
        proof = fold_proof(bag[PROOFS], trust.since.size if trust.since else None)
        record = read_record(bag, proof, contents, trust, result.counts, findings)
        if (proof.size, proof.root) != (checkpoint.size, checkpoint.root):
            findings.add("proof-invalid", "The proof does not lead to the checkpoint.", PROOFS)
        check_export(bag, record, contents, findings)
        if contents.format != version:
            raise Damage("file-malformed", f"{CONTENTS} and {SIGNATURE} name different formats.", CONTENTS)
        _describe(result, record, contents, checkpoint)
    with findings.step():
        signed_list = bag.check_signed_list()
    with findings.step():
        bag.check_bagit()
    # The events say which key must have signed.
    if not record or not signed_list:
        return

    keys = record.succession.keys
    if trust.keys:
        record.succession.check_trust(trust.keys)
    _check_signer(signed_list, keys[-1], SIGNATURE)
    _check_signer(checkpoint.note, keys[-1], CHECKPOINT)
    if checkpoint.origin != keys[-1].name:
        raise Damage(
            "untrusted-key", f"The checkpoint is of another ledger, {checkpoint.origin}.", CHECKPOINT
        )
    if version > 1 and not findings.listed:
        with reading(EVENTS):
            result.attention = record.tally.check(bag[RESULTS])
        result.results_checked = True
    if not findings.listed:
        record.signatures.check_fingerprints(findings)
        result.signatures = record.signatures.listed
    if trust.since:
        _check_since(trust.since, proof, record.succession)
    cosignatures = [] if findings.listed else read_cosignatures(bag)
    if trust.witnesses and not findings.listed:
        witnessed = check_quorum(cosignatures, trust, checkpoint, record.last["position"])
        check_origin(checkpoint, trust.keys or keys[:1])
        result.witnessed = witnessed


def _check_signer(note: Note, key: Key, file: str) -> None:
    if not note.in_name_of(key):
        raise Damage("untrusted-key", f"{file} is not signed by the ledger's key, {key.text}.", file)
    if not note.is_signed_by(key):
        raise Damage("signature-invalid", f"{file} was changed after it was signed.", file)


def _check_since(earlier: Checkpoint, proof: Proof, succession: Succession) -> None:
    succession.check_kept(earlier)
    if proof.earlier_root is None:
        message = (
            f"The packet's proof cannot show whether it extends the checkpoint of {earlier.size} events. "
            "Ask for a new packet, exported with --since and that checkpoint."
        )
        raise Damage("since-unproven", message)
    if proof.earlier_root != earlier.root:
        raise Damage("since-conflict", "The packet's history is not that of the earlier checkpoint.")


def _describe(result: Result, record: Record, contents: Contents, checkpoint: Checkpoint) -> None:
    marks, export = record.first["meta"], record.last
    with reading(EVENTS):
        result.ledger = Ledger(checkpoint.origin, checkpoint.size, marks["development"], marks["sample"])
        stated = (export["stream"], export["recordedAt"], export["scope"])
    result.packet = Packet(*stated, contents.redacted, len(contents.heads))
    result.notices = record.succession.notices


def _limits(result: Result, trust: Trust, passed_over: list[str]) -> list[str]:
    limits = []
    if not result.ok:
        limits.append("That all else is sound: a finding ends the checks that depend on it.")
    if not trust.keys:
        limits.append("Who signed the packet: its key was taken from the packet itself. Give one with --key.")
    if result.witnessed:
        limits.append("That no event was changed before the witnesses saw it, or that they are independent.")
    elif trust.since:
        limits.append("That the key's holder has not rewritten events after the checkpoint that you gave.")
    else:
        limits.append("That the key's holder has not rewritten the log. Give --witness or --since.")
    if not all(each.fingerprint for each in result.signatures):
        limits.append("That people gave the signatures without a passkey: there is only the ledger's word.")
    if any(each.fingerprint and not each.trusted for each in result.signatures):
        limits.append("Whose the passkeys are. Get each signer's fingerprint, and give it with --passkey.")
    if any(each.fingerprint for each in result.signatures):
        limits.append("That a signer was shown what their passkey signed.")
    if result.counts.withheld or result.counts.erased:
        limits.append("What the withheld or erased events say: only their envelopes were checked.")
    if passed_over:
        limits.append(f"What the files that macOS adds hold, such as {passed_over[0]}: they were not read.")
    if not result.results_checked:
        limits.append("That the record has no gaps or open matters: it has no results that were checked.")
    return limits + NEVER_CHECKED
