"""People's own keys, and their WebAuthn assertions, as "Passkeys" in docs/log.md defines them."""

import base64
import json
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_der_public_key

from ._encoding import Json, from_base64, sha256
from ._findings import WRONG_SHAPE, Damage

PRESENT_AND_VERIFIED = 0x01 | 0x04


def grouped(digits: str) -> str:
    return "-".join(digits[at : at + 8] for at in range(0, len(digits), 8))


@dataclass(frozen=True)
class Passkey:
    algorithm: str
    public: bytes
    site: str

    @property
    def fingerprint(self) -> str:
        return grouped(sha256(self.public).hex())

    def _verify(self, signature: bytes, message: bytes) -> None:
        match self.algorithm, load_der_public_key(self.public):
            case "ES256", ec.EllipticCurvePublicKey(curve=ec.SECP256R1()) as key:
                key.verify(signature, message, ec.ECDSA(SHA256()))
            case "RS256", rsa.RSAPublicKey() as key:
                key.verify(signature, message, padding.PKCS1v15(), SHA256())
            case "Ed25519", ed25519.Ed25519PublicKey() as key:
                key.verify(signature, message)
            case _:
                raise ValueError("the key is not of its algorithm")

    def fault_in(self, assertion: Json, challenge: bytes) -> str | None:
        """Returns why the assertion is not this key's answer to the challenge, if it is not."""
        try:
            data, client_data = (
                from_base64(assertion["authenticatorData"]),
                from_base64(assertion["clientData"]),
            )
            self._verify(from_base64(assertion["signature"]), data + sha256(client_data))
            client = json.loads(client_data)
            expected = base64.urlsafe_b64encode(challenge).decode().rstrip("=")
            if (client["type"], client["challenge"]) != ("webauthn.get", expected):
                return "it was made for another decision, place or ledger"
            is_own_site = urlsplit(client["origin"]).hostname == self.site and not client.get("crossOrigin")
            if not is_own_site or data[:32] != sha256(self.site.encode()):
                return f"it was not made at {self.site}"
            if data[32] & PRESENT_AND_VERIFIED != PRESENT_AND_VERIFIED:
                return "the device did not verify its user"
        except InvalidSignature:
            return "the key did not make it"
        except (*WRONG_SHAPE, UnsupportedAlgorithm):
            return "it or its key cannot be read"
        return None


@dataclass
class Account:
    # Each is by the revision that enrolled it. `enrolled` keeps those that were removed.
    enrolled: dict[int, Passkey] = field(default_factory=dict)
    waiting: set[int] = field(default_factory=set)
    in_force: set[int] = field(default_factory=set)
    has_had_passkey: bool = False

    def follow(self, event: Json) -> None:
        meta, position, is_own = event.get("meta", {}), event["position"], event["actor"] == event["stream"]
        match event["type"]:
            case "account.passkey-enrolled":
                if not is_own:
                    raise Damage("own-work", f"Event {position} enrols a key for another.", None, position)
                key = Passkey(meta["algorithm"], from_base64(meta["publicKey"]), meta["rpId"])
                if key.fingerprint != meta["fingerprint"]:
                    raise Damage(
                        "malformed-event", f"Event {position} misstates a fingerprint.", None, position
                    )
                self.enrolled[event["revision"]] = key
                self.waiting.add(event["revision"])
            case "account.passkey-confirmed":
                if meta["request"] not in self.waiting:
                    raise Damage(
                        "no-request", f"Event {position} confirms no key that waits.", None, position
                    )
                if is_own:
                    raise Damage(
                        "own-work", f"In event {position} a key's holder confirms it.", None, position
                    )
                self.waiting.remove(meta["request"])
                self.in_force.add(meta["request"])
                self.has_had_passkey = True
            case "account.passkey-removed":
                self.waiting.discard(meta["passkey"])
                self.in_force.discard(meta["passkey"])

    def key_in_force(self, fingerprint: str) -> Passkey | None:
        return {self.enrolled[at].fingerprint: self.enrolled[at] for at in self.in_force}.get(fingerprint)
