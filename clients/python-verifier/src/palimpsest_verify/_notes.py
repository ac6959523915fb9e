"""Signed notes, their Ed25519 keys, and checkpoints: c2sp.org/signed-note and c2sp.org/tlog-checkpoint."""

import re
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ._encoding import from_base64, sha256

LEDGER_KEY, WITNESS_KEY = 1, 4
MAX_SIGNATURES = 100


@dataclass(frozen=True)
class Key:
    text: str
    name: str
    id: bytes
    public: bytes

    @classmethod
    def parse(cls, text: str, kind: int = LEDGER_KEY) -> Self:
        name, stated_id, encoded = text.split("+", 2)
        typed = from_base64(encoded)
        key_id = sha256(f"{name}\n".encode() + typed)[:4]
        if len(typed) != 33 or typed[0] != kind or key_id.hex() != stated_id:
            raise ValueError("a key is cut short, mistyped or of another kind")
        return cls(text, name, key_id, typed[1:])

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.public).verify(signature, message)
        except InvalidSignature:
            return False
        return True


@dataclass(frozen=True)
class Note:
    text: str
    signatures: list[tuple[str, bytes]]

    @classmethod
    def parse(cls, note: str) -> Self:
        text, blank, block = note.rpartition("\n\n")
        *lines, rest = block.split("\n")
        if not blank or rest or not 0 < len(lines) <= MAX_SIGNATURES or re.search("[\0-\t\v-\x1f]", note):
            raise ValueError("it is not a signed note")
        signatures = []
        for dash, name, encoded in (line.split(" ") for line in lines):
            if dash != "\N{EM DASH}":
                raise ValueError("a signature's line is malformed")
            signatures.append((name, from_base64(encoded)))
        return cls(f"{text}\n", signatures)

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def in_name_of(self, key: Key) -> list[bytes]:
        """Returns the signatures that claim to be by `key`, unchecked."""
        return [data[4:] for name, data in self.signatures if (name, data[:4]) == (key.name, key.id)]

    def is_signed_by(self, key: Key) -> bool:
        claimed = self.in_name_of(key)
        return bool(claimed) and all(key.signed(self.text.encode(), each) for each in claimed)


@dataclass(frozen=True)
class Checkpoint:
    note: Note
    origin: str
    size: int
    root: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        note = Note.parse(text)
        origin, size, encoded = note.lines[:3]
        root = from_base64(encoded)
        if not re.fullmatch("0|[1-9][0-9]{0,15}", size) or len(root) != 32:
            raise ValueError("it is not a checkpoint")
        return cls(note, origin, int(size), root)
