"""What people signed, as "People's signatures" and "Passkeys" in docs/log.md define it."""

import json
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from ._encoding import Json, canonical, sha256, whole
from ._findings import WRONG_SHAPE, Damage, Findings
from ._passkeys import Account
from ._trust import Trust

# Hangul's fillers, which are the only letters that show as nothing after NFKC.
BLANK_LETTERS = "\u115f\u1160"


@dataclass(frozen=True)
class Signature:
    position: int
    signer: str
    # It is in the event's body, which may be withheld or erased.
    name: str | None
    role: str
    meaning: str
    # The fingerprint of its passkey. Without one, the signature is the ledger's word.
    fingerprint: str | None
    # That fingerprint is one that was given.
    trusted: bool

    def __str__(self) -> str:
        return f"Event {self.position}, the {self.meaning} in the name of {self.name or self.signer},"


def _name_in(body: bytes | None) -> str | None:
    with suppress(*WRONG_SHAPE):
        if isinstance(name := json.loads(body or "")["signature"]["name"], str):
            return name
    return None


def _as_read(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).lower()
    return "".join(each for each in folded if each.isalnum() and each not in BLANK_LETTERS)


def _check_digest(event: Json, signature: Json, leaves: list[str]) -> None:
    over = [whole(revision) for revision in signature["over"]]
    lines = ["palimpsest/review/v1", *(leaves[at] if at < event["revision"] else "" for at in over)]
    if "" in lines or signature["digest"] != sha256("".join(f"{line}\n" for line in lines).encode()).hex():
        message = f"The signature of event {event['position']} is not bound to the events that it names."
        raise Damage("signature-moved", message, position=event["position"])


def _challenge(event: Json, ledger: str, follows: str | None) -> bytes:
    signature = dict(event["meta"]["signature"])
    statement: Json = {name: event[name] for name in ("stream", "scope", "type", "outcome") if name in event}
    statement.update(ledger=ledger, follows=follows, body=signature.pop("passkey")["body"])
    statement["meta"] = event["meta"] | {"signature": signature}
    return sha256(f"palimpsest/signature/v1\n{canonical(statement)}".encode())


class Signatures:
    def __init__(self, ledger: str, trust: Trust) -> None:
        """`ledger` is the ledger's first key."""
        self._ledger, self._trust = ledger, trust
        self._accounts: defaultdict[str, Account] = defaultdict(Account)
        self._last_signed: dict[str, int] = {}
        self.listed: list[Signature] = []

    def follow(self, event: Json, leaves: list[str], body: bytes | None) -> None:
        """`leaves` are those of the event's stream, up to its own."""
        stream, position, meta = event["stream"], event["position"], event.get("meta", {})
        if stream.startswith("account_"):
            self._accounts[stream].follow(event)
        if not (signature := meta.get("signature")):
            return
        last, self._last_signed[stream] = self._last_signed.get(stream, -1), event["revision"]
        signer, passkey = signature["signer"], signature.get("passkey")
        fingerprint = passkey["fingerprint"] if passkey else None
        is_reapplied = "reapplied" in meta and event["actor"] == "system" and not passkey
        if signer != event["actor"] and not is_reapplied:
            raise Damage("not-a-person", f"Event {position} is signed in another's name.", position=position)
        _check_digest(event, signature, leaves)
        terms = (signature["role"], signature["meaning"], fingerprint, fingerprint in self._trust.passkeys)
        shown = Signature(position, signer, _name_in(body), *terms)
        if passkey or (signature["method"] == "passkey" and not is_reapplied):
            follows = leaves[last] if last > max(signature["over"], default=-1) else None
            self._check_assertion(event, shown, follows, body)
        elif self._accounts[signer].has_had_passkey and not is_reapplied:
            message = f"{shown} is made without a passkey, though its signer had one."
            raise Damage("passkey-required", message, position=position)
        self.listed.append(shown)

    def _check_assertion(
        self, event: Json, shown: Signature, follows: str | None, body: bytes | None
    ) -> None:
        signature = event["meta"]["signature"]
        key = self._accounts[shown.signer].key_in_force(shown.fingerprint or "")
        if not key or signature["method"] != "passkey":
            message = f"{shown} is not made with a passkey that was in force for its signer."
            raise Damage("no-passkey", message, position=shown.position)
        fault = key.fault_in(signature["passkey"]["assertion"], _challenge(event, self._ledger, follows))
        if not fault and body is not None and sha256(body).hex() != signature["passkey"]["body"]:
            fault = "its name, time or words are not those that were signed"
        if fault:
            message = f"{shown} claims to be made with a passkey, but {fault}."
            raise Damage("assertion-invalid", message, position=shown.position)

    def check_fingerprints(self, findings: Findings) -> None:
        """Holds each given passkey's holder, and anyone who signs under their name, to the given passkeys."""
        given, is_strict = self._trust.passkeys, self._trust.only_passkeys
        held = {
            signer: given.intersection(key.fingerprint for key in self._accounts[signer].enrolled.values())
            for signer in {each.signer for each in self.listed}
        }
        if (unused := given.difference(*held.values())) and not is_strict:
            message = f"No one who signed here has enrolled the passkey {' or '.join(sorted(unused))}."
            findings.add("passkey-unknown", message)
        names = {_as_read(each.name) for each in self.listed if each.name and held[each.signer]}
        for each in self.listed:
            if not each.trusted and (
                is_strict or held[each.signer] or (each.name and _as_read(each.name) in names)
            ):
                message = (
                    f"{each} is not made with a passkey that you gave. Ask the signer whether it is theirs."
                )
                findings.add("passkey-untrusted", message, position=each.position)
